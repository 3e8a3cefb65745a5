"""Grammars that compute values from words: today, times."""
