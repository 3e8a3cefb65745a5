"""Events, times and people."""
