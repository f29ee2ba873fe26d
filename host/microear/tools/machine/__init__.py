"""Runs the machine code that mpy-cross makes of a viper module, with no firmware around it."""
