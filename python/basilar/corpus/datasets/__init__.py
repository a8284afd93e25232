"""Output folders as labelled data sets."""
