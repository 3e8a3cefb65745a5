"""Scores a model bundle against labelled corpora, beside simple baselines."""
