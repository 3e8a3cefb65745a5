"""The relation of each event to the document creation time."""
