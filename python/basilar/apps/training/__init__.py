"""Learning a dictionary from recordings. All but `recipe` and `examples` need PyTorch."""
