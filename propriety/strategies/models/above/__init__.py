"""Tactics that bound a model's mass from above."""
