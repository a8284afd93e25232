"""Sparse coding: a sound as a short list of spikes, and back."""
