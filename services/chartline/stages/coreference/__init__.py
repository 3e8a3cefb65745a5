"""Chains of mentions that stand for one event or person."""
