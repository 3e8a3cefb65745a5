"""The HTTP API, the viewer that it serves, and the viewer's one-file copy."""
