"""Formulas as text, in the user's input names and in the syntax of the ``formula`` task."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from teachsim.cube.functions.formula import Term

PLAIN_NAME = re.compile(r"[^\W\d]\w*(?:\[\d+\])*")
KEYWORDS = frozenset({"and", "or", "not", "xor", "true", "false"})


def spell_name(name: str) -> str:
    """Write an input's name for a formula. Unless it is a plain word, it goes in double quotes, as in JSON."""
    plain = PLAIN_NAME.fullmatch(name) and name.lower() not in KEYWORDS
    return name if plain else json.dumps(name, ensure_ascii=False)


def spell_literals(literals: Term, names: Sequence[str]) -> list[str]:
    return [("" if value else "!") + spell_name(names[index]) for index, value in literals]


def join(parts: Iterable[str], operator: str) -> str:
    """Parts joined by ``&``, ``|`` or ``^``, each in brackets if it has an operator of its own.

    >>> join(["a", join(["b", "!c"], "&")], "|")
    'a | (b & !c)'
    """
    parts = list(parts)
    if len(parts) < 2:
        return parts[0] if parts else "1" if operator == "&" else "0"
    return f" {operator} ".join(f"({part})" if " " in part else part for part in parts)


def spell_dnf(terms: Iterable[Term], names: Sequence[str]) -> str:
    return join((join(spell_literals(term, names), "&") for term in terms), "|")


def spell_parity(indices: Iterable[int], names: Sequence[str], negated: bool = False) -> str:
    return join([spell_name(names[index]) for index in indices] + ["1"] * negated, "^")


def formula_json(text: str, names: Sequence[str]) -> dict[str, Any]:
    """A learned formula as MODEL JSON, which is what a record keeps."""
    return {"formula": text, "inputs": list(names)}
