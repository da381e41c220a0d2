"""Telling teachsim's own code from a user's."""


def is_ours(definition: object) -> bool:
    """Whether a class or function is part of teachsim. What others claim is checked more thoroughly."""
    return str(getattr(definition, "__module__", "")).startswith("teachsim.")
