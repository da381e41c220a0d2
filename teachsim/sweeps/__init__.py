"""Grids of trials: their plan, the workers that run them and the store that keeps them."""
