"""Values, types, and the state of a run."""
