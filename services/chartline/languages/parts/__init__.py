"""What each file of a language's folder holds: one frozen dataclass for each, with a field for each key."""
