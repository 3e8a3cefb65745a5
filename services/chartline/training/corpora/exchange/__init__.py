"""The field's annotation formats: each is read into one neutral record, and written from it."""
