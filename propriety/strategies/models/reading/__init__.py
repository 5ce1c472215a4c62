"""What the tactics need to know of a model: its priors, rows, walls, symmetries and interior points."""
