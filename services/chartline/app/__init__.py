"""The workflows that the commands and the Python API share. Nothing here prints."""
