"""The algorithm, from samples to decision. Every target is generated from these files."""
