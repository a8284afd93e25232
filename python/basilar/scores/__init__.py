"""Indices that compare a processed sound, or its neurogram, with a clean one."""
