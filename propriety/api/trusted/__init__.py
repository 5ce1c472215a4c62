"""What a verdict relies on outside the kernel: that a theorem is about the stated problem, and what it says of it."""
