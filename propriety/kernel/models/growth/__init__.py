"""How a model's factors grow and decay toward the edge of its domain. No rule is here."""
