"""Data, parameters and their constraints, and the order in which the blocks run."""
