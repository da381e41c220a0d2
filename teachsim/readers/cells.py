"""What one cell of a spreadsheet says."""

import re
from functools import lru_cache

from teachsim.cube.subcubes import FREE

BLANK, OTHER = FREE + 1, FREE + 2
LETTERS = ("T", "F", "t", "f")
"""Truth values that may also be names."""
INTEGER = re.compile("[0-9]{1,18}")

_WORDS = {
    **dict.fromkeys(["false", "f", "no", "falsch", "faux", "falso", "onwaar"], 0),
    **dict.fromkeys(["true", "t", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1),
    **dict.fromkeys(["-", "\u2013", "\u2014", "x", "*", "dc"], FREE),
    **dict.fromkeys(["", "?", "na", "n/a", "nan"], BLANK),
}


@lru_cache(maxsize=1024)
def code(cell: str) -> int:
    """0, 1, ``FREE``, ``BLANK`` or ``OTHER``. A leading ' is how spreadsheets mark text."""
    word = cell.removeprefix("'").lower()
    return int(word[0]) if re.fullmatch(r"[01]([.,]0*)?(e[-+]?0+)?", word) else _WORDS.get(word, OTHER)
