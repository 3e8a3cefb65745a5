"""Notes from HL7 v2 messages, in files or over MLLP."""
