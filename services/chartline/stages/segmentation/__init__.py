"""Language, sections and sentences."""
