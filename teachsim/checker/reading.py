class BadFile(Exception):
    """The file is no proof file, or is past a limit. Nothing is said about its claim."""


class Rejected(Exception):
    """The evidence does not prove the claim."""
