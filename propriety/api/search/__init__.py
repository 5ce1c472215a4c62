"""Runs the strategies on a problem, in this process or in a worker."""
