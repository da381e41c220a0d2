"""Logic problems as people type them, and as the solver prints them."""

import re
from collections.abc import Iterator

from teachsim.core.exceptions import InputError
from teachsim.files.source import Source, excerpt
from teachsim.logic.checker import ANSWERS, TOKEN
from teachsim.logic.formats.problem_entries import KEYWORD_OF, Draft, Entry, entry_with_trace
from teachsim.logic.problem import Problem

_NEXT_PROBLEM = re.compile(r"(?<![^\s.,?:])rules:|\Z", re.IGNORECASE)


class TypedProblems:
    """``Rules: If a and b then c . Facts: a , b . Query: c ?``, each with or without a trace or an answer.

    Case is ignored only where a keyword belongs, since ``No`` and ``AND`` are legal predicates.
    """

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._start = self._end = 0
        """Where the last token that was taken starts and ends."""

    def entries(self) -> Iterator[Entry]:
        line, counted = 1, 0
        while first := TOKEN.search(self._text, self._end):
            line += self._text.count("\n", counted, first.start())
            counted = first.start()
            try:
                entry = self._with_answer(self._problem(), f"{self._source.name}, line {line}")
            except InputError as error:
                raise self._source.error(str(error), self._text.count("\n", 0, self._start) + 1) from None
            yield entry

    def _problem(self) -> Problem:
        draft = Draft()
        self._expect("Rules:")
        while self._expect("If", "Facts:") == "If":
            draft.add_rule(draft.words(self._words("and", "then")), self._take("a predicate"))
            self._expect(".")
        facts = () if self._peek() == "query:" else draft.words(self._words(",", "."))
        self._expect("Query:")
        query = draft.word(self._take("a predicate"))
        self._expect("?")
        return Problem(tuple(draft.rules), facts, query)

    def _with_answer(self, problem: Problem, place: str) -> Entry:
        if self._peek() in ("", "rules:"):
            return Entry(problem, place)
        opening = self._expect("Reasoning:", "Facts:", "Answer:", "yes", "no", "Rules:")
        if opening in ("Reasoning:", "Facts:"):
            return entry_with_trace(problem, place, None, self._trace())
        answer = self._expect("yes", "no") if opening == "Answer:" else opening
        if self._peek() == ".":
            self._expect(".")
        return Entry(problem, place, ANSWERS[answer])

    def _trace(self) -> str:
        """All up to the next problem. Its faults are for the checker to name."""
        self._end = next(_NEXT_PROBLEM.finditer(self._text, self._end)).start()
        trace = self._text[self._start : self._end]
        if (query := trace.lower().find("query:")) >= 0:
            self._start += query
            raise InputError("this 'Query:' is inside a trace; begin each problem with 'Rules:'")
        return trace

    def _words(self, separator: str, end: str) -> Iterator[str]:
        word = self._take("a predicate")
        if word == end or (word.lower() == end and self._peek() not in (separator, end)):
            return
        yield word
        while self._expect(separator, end) == separator:
            yield self._take("a predicate")

    def _expect(self, *keywords: str) -> str:
        wanted = " or ".join(map(repr, keywords))
        token = self._take(wanted)
        if (keyword := KEYWORD_OF.get(token.lower(), token)) not in keywords:
            raise InputError(f"expected {wanted}, not {excerpt(token)}")
        return keyword

    def _take(self, wanted: str) -> str:
        if (match := TOKEN.search(self._text, self._end)) is None:
            raise InputError(f"the text ends where {wanted} should come")
        self._start, self._end = match.span()
        return match[0]

    def _peek(self) -> str:
        match = TOKEN.search(self._text, self._end)
        return match[0].lower() if match else ""
