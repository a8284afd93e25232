"""What `basilar live` is made of: sources of sound, outputs of spikes, and a meter."""
