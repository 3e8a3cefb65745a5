"""Joins readers, stages and the store, for the commands and the Python API alike. It prints nothing."""
