"""Proofs of exactness, and the search for counterexamples."""
