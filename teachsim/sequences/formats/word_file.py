"""What every format of automata and labelled words offers."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import count
from typing import Any, ClassVar

from teachsim.core.exceptions import InputError
from teachsim.core.spaces import BIT, Classes, Space
from teachsim.files.source import Source, excerpt
from teachsim.sequences.automaton import MAX_TRANSITIONS, Automaton, Kind
from teachsim.sequences.tasks.listed import ListedWords
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import OutputWords, Word, Words

MAX_LISTED_WORDS = 1 << 20
MAX_LISTED_SYMBOLS = 1 << 24
EPSILONS = frozenset({"ε", "ϵ", "<eps>", "<epsilon>", "epsilon"})
"""The usual names of the empty word."""
WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")


def in_order(symbols: Iterable[str]) -> Word:
    """An alphabet that does not depend on the order of a file's lines: numbers by value, and then the rest as text."""
    return tuple(sorted(set(symbols), key=lambda s: (0, int(s), "") if WHOLE_NUMBER.fullmatch(s) else (1, 0, s)))


class WordFile(ABC):
    """A parsed file. To add a format, subclass ``MachineFile`` or ``SampleFile`` and list it in ``choosing.py``."""

    format: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, source: Source) -> None:
        self.source = source
        self.warnings: list[str] = []
        """The guesses that could be wrong."""

    @staticmethod
    @abstractmethod
    def recognises(source: Source) -> bool:
        """Whether the content begins as this format does."""

    @abstractmethod
    def _task(self, max_length: int | None, trace: bool) -> WordTask: ...

    def task(self, max_length: int | None = None, trace: bool = False) -> WordTask:
        try:
            task = self._task(max_length, trace)
        except InputError as error:
            raise self.source.error(str(error)) from None
        task.details = {"path": self.source.name, "format": self.format}
        if self.warnings:
            task.details["warning"] = "; also, ".join(self.warnings)
            warnings.warn(f"{self.source.name}: {task.details['warning']}", stacklevel=1)
        return task


class MachineFile(WordFile):
    """A reader sets ``kind`` and ``start``, and adds states and edges."""

    kind: Kind = "dfa"
    start: str
    alphabet: Word | None = None
    """The alphabet, if the file declares one."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.states: dict[str, int | str | None] = {}
        """The output of each state, by its name."""
        self._edges: dict[tuple[str, str], tuple[str, str | None]] = {}

    def add_edge(self, state: str, symbol: str, target: str, output: str | None, line: int | None = None) -> None:
        earlier = self._edges.setdefault((state, symbol), (target, output))
        if earlier != (target, output):
            both = (
                f"lead to {excerpt(earlier[0])} and {excerpt(target)}"
                if earlier[0] != target
                else f"give {excerpt(str(earlier[1]))} and {excerpt(str(output))}"
            )
            problem = f"state {excerpt(state)} has two edges for the input {excerpt(symbol)}, which {both}"
            raise self.source.error(f"the machine is nondeterministic: {problem}", line)
        if len(self._edges) > MAX_TRANSITIONS:
            raise self.source.error(f"the machine is past the limit of {MAX_TRANSITIONS:,} transitions", line)

    def _task(self, max_length: int | None, trace: bool) -> WordTask:
        return WordTask(self._machine(), max_length=max_length, trace=trace)

    def _machine(self) -> Automaton:
        if not (self._edges or self.alphabet):
            raise InputError("the machine has no edges, and so no alphabet")
        alphabet = Words(self.alphabet or in_order(symbol for _, symbol in self._edges)).alphabet
        names = list(dict.fromkeys([self.start, *self.states]))
        if len(names) * len(alphabet) > MAX_TRANSITIONS:
            size = f"{len(names):,} states and {len(alphabet):,} symbols"
            raise InputError(f"{size} are past the limit of {MAX_TRANSITIONS:,} transitions")
        numbers = {name: number for number, name in enumerate(names)}
        rows = [[self._edges.get((name, symbol)) for symbol in alphabet] for name in names]
        transitions = [[numbers[edge[0]] if edge else len(names) for edge in row] for row in rows]
        outputs: list[Any] = [self.states[name] for name in names]
        if gaps := [(name, row.index(None)) for name, row in zip(names, rows, strict=True) if None in row]:
            if self.kind != "dfa":
                gap = f"state {excerpt(gaps[0][0])} has no edge for the input {excerpt(alphabet[gaps[0][1]])}"
                raise InputError(f"the {self.kind.title()} machine is partial: {gap}")
            transitions.append([len(names)] * len(alphabet))
            outputs.append(0)
            names.append(next(name for primes in count() if (name := "sink" + "'" * primes) not in numbers))
        elif self.kind == "mealy":
            outputs = [[edge[1] for edge in row if edge] for row in rows]
        return Automaton(alphabet, transitions, outputs, self.kind, names)


class SampleFile(WordFile):
    """A reader adds labelled words, and sets ``alphabet``."""

    alphabet: Word

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.labels: dict[Word, Any] = {}
        self._lines: dict[Word, int] = {}
        self._n_symbols = 0

    def count_symbols(self, length: int, line: int) -> None:
        """Refuse a file that is too large, before more of its words are kept."""
        self._n_symbols += length
        if self._n_symbols > MAX_LISTED_SYMBOLS:
            raise self.source.error(f"the words are past the limit of {MAX_LISTED_SYMBOLS:,} symbols in all", line)

    def add_word(self, word: Word, label: Any, line: int) -> None:
        if (earlier := self.labels.setdefault(word, label)) != label:
            both = f"{earlier!r:.40} (line {self._lines[word]}) and {label!r:.40}"
            raise self.source.error(f"the word {excerpt(' '.join(word))} is labelled both {both}", line)
        self._lines.setdefault(word, line)

    def _task(self, max_length: int | None, trace: bool) -> WordTask:
        if trace:
            raise InputError("a trace holds an automaton's states, and this file has only labelled words")
        return ListedWords(self.labels, self.alphabet, self._output_space(), max_length)

    def _output_space(self) -> Space:
        labels = set(self.labels.values())
        if any(isinstance(label, tuple) for label in labels):
            return OutputWords(sorted({symbol for label in labels for symbol in label}))
        return BIT if labels <= {0, 1} else Classes(sorted(labels))
