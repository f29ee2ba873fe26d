"""Peter Balch's recogniser: its trainer, its takes files, its headers and its serial protocol."""
