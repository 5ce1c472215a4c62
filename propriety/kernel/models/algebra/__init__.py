"""Exact forms of a model's expressions: polynomials, terms, rows and their ranks. No rule is here."""
