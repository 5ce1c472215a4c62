"""Conditions as a person would write them. Nothing here is trusted: the kernel checks what comes out."""

from propriety.strategies.conditions.covers import is_void, tidy, tidy_with_complement

__all__ = ["is_void", "tidy", "tidy_with_complement"]
