"""The checker of proof files. It decides in integers, with the standard library alone. Start at ``checking.py``."""
