"""The checker of proof files. It uses the standard library only, and imports nothing else of teachsim."""
