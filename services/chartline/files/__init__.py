"""From bytes to text, and from a table's file to its rows. The readers of notes and of vocabularies share it."""
