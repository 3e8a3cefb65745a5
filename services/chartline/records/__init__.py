"""Frozen records that the stages exchange. They do no I/O and import nothing else of Chartline."""
