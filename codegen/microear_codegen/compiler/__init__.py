"""From the spec to C, viper, plain Python and the host's machine code."""
