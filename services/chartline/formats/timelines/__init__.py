"""Writes a timeline for people and for programs."""
