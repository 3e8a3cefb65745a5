"""Notes from the rows of CSV, TSV, xlsx and Parquet files."""
