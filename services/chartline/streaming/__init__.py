"""The stages as Kafka workers: Avro messages, the worker loop, dead letters and the Faust runner."""
