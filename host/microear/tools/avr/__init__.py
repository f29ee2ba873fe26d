"""The compiler, the uploader and the simulator for the ATmega328P."""
