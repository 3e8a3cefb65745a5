"""The command line. It alone wires the other packages together."""
