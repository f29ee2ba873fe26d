"""C sources for the ATmega328P, shipped as data."""
