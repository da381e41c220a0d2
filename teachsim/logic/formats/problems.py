"""Logic problems, as SimpleLogic JSON, as JSON lines, or typed out. The content tells which."""

import os
from collections.abc import Mapping
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.files.source import Source
from teachsim.logic.formats.problem_entries import Entry, shown
from teachsim.logic.formats.problems_json import json_entries, json_entry
from teachsim.logic.formats.problems_typed import TypedProblems
from teachsim.logic.problem import Problem


def read_problems(path: str | os.PathLike[str] | Source) -> list[Entry]:
    """Read all the logic problems in a file of SimpleLogic JSON, of JSON lines, or of typed text.

    Args:
        path: The file, or ``-`` for standard input. The content tells its format.

    Returns:
        An entry for each problem. Its ``problem`` is a ``Problem``. Its ``label`` and ``trace`` are what the file
        states, unchecked, or None where it states nothing.

    Raises:
        InputError: The file cannot be read, is malformed, or holds no problem.
    """
    source = path if isinstance(path, Source) else Source.standard_input() if path == "-" else Source.open(path)
    is_json = source.text.lstrip().startswith(("[", "{"))
    entries = list(json_entries(source) if is_json else TypedProblems(source).entries())
    if not entries:
        raise source.error("there are no problems in it")
    return entries


def as_problem(value: Problem | str | Mapping[str, Any]) -> Problem:
    """One problem, typed out or in SimpleLogic's form.

    >>> print(as_problem("rules: if red then blue. facts: red, red. query: blue?"))
    Rules: If red then blue . Facts: red . Query: blue ?
    """
    if isinstance(value, Problem):
        return value
    if isinstance(value, Mapping):
        return json_entry(value, "the problem").problem
    if not isinstance(value, str):
        raise InputError(f"a problem is a Problem, a text or a dict, not {shown(value)}")
    entries = read_problems(Source.within_limit("the problem", value.encode(errors="surrogatepass")))
    if len(entries) > 1:
        raise InputError(f"expected one problem, but the text has {len(entries):,}")
    return entries[0].problem
