"""Proof files on the cube: the source forms in a claim, and the evidence for it. The checker trusts none of this."""
