"""The objects that callers get back."""
