"""The commands, configurations and files of Eidos (Gutkin, 2020), translated to basilar."""
