"""Real Kafka, PostgreSQL and Triton servers as local processes on loopback, for trying Chartline and testing it."""
