"""The OMOP Common Data Model 5.4. docs/omop.md says what goes in each table."""
