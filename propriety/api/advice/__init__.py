"""Repairs, vague priors and moments: further problems that are solved on behalf of a result."""
