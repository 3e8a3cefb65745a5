"""The stages: pure functions from a batch of documents to a batch of documents."""
