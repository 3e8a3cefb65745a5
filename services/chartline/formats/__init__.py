"""Readers of notes and writers of timelines."""
