"""Nerve spikes and their statistics."""
