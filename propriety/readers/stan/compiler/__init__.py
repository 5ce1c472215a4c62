"""Expressions and statements, checked for types and turned into closures."""
