"""Distributions on the hypercube whose probabilities are counted exactly, and the levels that they mix."""
