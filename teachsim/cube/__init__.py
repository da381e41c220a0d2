"""Boolean functions on the hypercube: bit vectors, halfspaces, formulas and decision diagrams."""
