"""Learners that are trained by gradients, in JAX."""
