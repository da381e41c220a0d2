"""A user's list of predicate words."""

import json
import os
import re

from teachsim.core.errors import InputError
from teachsim.logic.vocabulary import MAX_WORDS, Vocabulary, check_predicate
from teachsim.readers.source import Source

_WORD = re.compile(r"""[^\s,;"]+""")


def read_words(path: str | os.PathLike[str]) -> Vocabulary:
    """Words between line ends, spaces, commas or semicolons, with # comments; or a JSON list of them."""
    source = Source.open(path)
    words: dict[str, int] = {}
    for number, line in enumerate(_lines(source), 1):
        for match in _WORD.finditer(line.partition("#")[0]):
            try:
                check_predicate(word := match[0])
            except InputError as error:
                raise source.error(str(error), number) from None
            if word in words:
                raise source.error(f"the word {word[:40]!r} is already on line {words[word]}", number)
            if len(words) == MAX_WORDS:
                raise source.error(f"it has more than the limit of {MAX_WORDS:,} words")
            words[word] = number
    if not words:
        raise source.error("it has no words")
    return Vocabulary(tuple(words))


def _lines(source: Source) -> list[str]:
    if not source.text.lstrip().startswith("["):
        return source.text.split("\n")
    try:
        words = json.loads(source.text)
        for word in words:
            check_predicate(word)
    except (ValueError, RecursionError) as error:
        raise source.error(f"this is not a JSON list of words: {str(error)[:200]}") from None
    return list(words)
