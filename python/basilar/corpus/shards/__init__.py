"""Outputs as the rows of a few Parquet files."""
