"""The values that a model's expressions can take, by interval arithmetic. No rule is here."""
