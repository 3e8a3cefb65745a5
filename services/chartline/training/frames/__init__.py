"""Training and scoring of the frames model."""
