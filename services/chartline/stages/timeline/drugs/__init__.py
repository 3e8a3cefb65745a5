"""Follows a drug through a record: how each mention says that it is taken, and the periods that those add up to."""
