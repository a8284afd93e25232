"""The value types: sounds, signals, spike trains and audiograms."""
