"""Temporal links, and the dates that they give to events."""
