"""Proofs as text, as typeset documents and as saved files."""
