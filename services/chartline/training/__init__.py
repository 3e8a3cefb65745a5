"""Corpus readers, torch modules, recipes, metrics and export. Only `train` and `evaluate` load this package."""
