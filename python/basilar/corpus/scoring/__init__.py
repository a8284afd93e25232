"""Pairs of files, scored into a table."""
