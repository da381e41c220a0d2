"""Labelled words in CSV, with a column of words and a column of labels."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from teachsim.files.source import Source, excerpt
from teachsim.files.tables import BIT_NUMBER, DELIMITERS, MAX_TOP_ROWS, MISSING_WORDS, TRUTH_WORDS, Row, csv_rows
from teachsim.sequences.formats.word_file import EPSILONS, MAX_LISTED_WORDS, WHOLE_NUMBER, SampleFile, in_order
from teachsim.sequences.words import Word

_WORD_NAME = re.compile("(word|string|sequence|seq|trace)s?")
_OTHER_WORD_NAME = re.compile("inputs?|text|x|w")
_LABEL_NAME = re.compile(r"(label|output)s?|class|target|result|out|y|f|(is[_ ])?(accept(ed|s|ing)?|member)")
_VALUES = TRUTH_WORDS | {"accept": 1, "accepted": 1, "positive": 1, "+": 1}
_VALUES |= {"reject": 0, "rejected": 0, "negative": 0, "-": -1}
_TOTAL = re.compile(r"(Grand )?Total|TOTAL|Sum|SUM")
_NOT_A_WORD = {
    re.compile(r"[0-9][.,][0-9]+E\+[0-9]+|[0-9]E\+[0-9]+|[0-9]+\.0|#[A-Z/0]+[!?]|#N/A", re.IGNORECASE): (
        "what a spreadsheet made of a word; format the column as text"
    ),
    re.compile(r"""[(\[]((['"]).*\2,?|[0-9]+,.*)[)\]]"""): "a list in Python; put only spaces between the symbols",
}


class Layout(NamedTuple):
    delimiter: str
    word: int
    label: int
    header: Row | None
    first_line: int
    """The table's first line. Any lines above it are titles."""


def _value(cell: str) -> int | None:
    """1, 0 or -1, if the cell is a truth value."""
    number = BIT_NUMBER.fullmatch(cell.lower())
    return int(number[1]) if number else _VALUES.get(cell.lower())


def _is_bit(cell: str) -> bool:
    return _value(cell) is not None


def _rows(source: Source, delimiter: str) -> Iterator[Row]:
    """The rows, without comments. A row that begins with # and has a label is kept, since # may be a symbol."""
    return (row for row in csv_rows(source, delimiter) if any(row[1][1:]) or not row[1][0].startswith("#"))


def _place(names: list[str], pattern: re.Pattern[str]) -> int | None:
    places = [place for place, name in enumerate(names) if pattern.fullmatch(name.lower())]
    return places[0] if len(places) == 1 else None


def _is_header(row: Row, label: int, rows: list[Row]) -> bool:
    """Whether a row is the header, judged by its cell in the column of labels.

    A name such as f or accepted is also a truth value. It is taken for a value if other labels are spelled like it.
    """
    name = row[1][label] if label < len(row[1]) else ""
    if not _is_bit(name) or not _LABEL_NAME.fullmatch(name.lower()):
        return name[:1].isalpha() and not _is_bit(name)
    others = {cells[label] for line, cells in rows if line != row[0] and label < len(cells) and _is_bit(cells[label])}
    alike = (other for other in others if other.isalpha() and other.islower() == name.islower())
    return not any((len(other) == 1) == (len(name) == 1) for other in alike)


def _named_layout(delimiter: str, rows: list[Row]) -> Layout | None:
    for row in rows:
        is_clear = _place(row[1], _WORD_NAME) is not None
        word, label = _place(row[1], _WORD_NAME if is_clear else _OTHER_WORD_NAME), _place(row[1], _LABEL_NAME)
        if word is not None and label is not None and (is_clear or _is_header(row, label, rows)):
            return Layout(delimiter, word, label, row, row[0])
    return None


def _plain_layout(delimiter: str, rows: list[Row]) -> Layout | None:
    """Two columns, of which one holds truth values or the last holds numbers."""
    rows = list(dropwhile(lambda row: _is_title(row[1]), rows))
    used = Counter(place for _, cells in rows for place, cell in enumerate(cells) if cell)
    if len(used) < 2:
        return None
    left, right = sorted(place for place, _ in used.most_common(2))
    full = [cells for _, cells in rows if len(cells) > right]
    for word, label, fits in ((left, right, _is_bit), (right, left, _is_bit), (left, right, WHOLE_NUMBER.fullmatch)):
        if 4 * sum(bool(fits(cells[label])) for cells in full) >= 3 * max(len(rows) - 1, 1):
            # A first row whose label is damaged must not pass for the header.
            is_word = set(full[0][word]) <= {sign for cells in full[1:] for sign in cells[word]}
            is_header = _is_header(rows[0], label, rows) and (_LABEL_NAME.fullmatch(full[0][label]) or not is_word)
            return Layout(delimiter, word, label, rows[0] if is_header else None, rows[0][0])
    return None


def _is_title(cells: list[str]) -> bool:
    return not any(cells[1:]) and bool(re.search(r"\w\w \w|\w \w\w|^sep=", cells[0]))


def find_layout(source: Source) -> Layout | None:
    tops = {d: list(islice(_rows(source, d), MAX_TOP_ROWS)) for d in DELIMITERS if d in source.text}
    layouts = (find(delimiter, rows) for find in (_named_layout, _plain_layout) for delimiter, rows in tops.items())
    return next(filter(None, layouts), None)


def _names_words(layout: Layout) -> bool:
    return layout.header is not None and bool(_WORD_NAME.fullmatch(layout.header[1][layout.word].lower()))


class CsvWords(SampleFile):
    """A word has spaces between its symbols, or else each character is one. An empty cell is the empty word."""

    format = "csv"
    suffixes = ()

    @staticmethod
    def recognises(source: Source) -> bool:
        """Whether the file holds labelled words. A damaged truth table must not pass for them."""
        if (layout := find_layout(source)) is None:
            return False
        if _names_words(layout):
            return True
        first = layout.first_line + bool(layout.header)
        rows = [cells for line, cells in islice(_rows(source, layout.delimiter), MAX_TOP_ROWS) if line >= first]
        others = [cells for cells in rows if not all(map(_is_bit, cells[layout.word :][:1]))]
        return all(sum(map(bool, cells)) <= 2 for cells in rows) and 2 * len(others) >= max(len(rows), 4)

    def __init__(self, source: Source, is_sure: bool = False) -> None:
        """``is_sure`` says that the user asked for words, so that bit strings raise no doubt."""
        super().__init__(source)
        if (layout := find_layout(source)) is None:
            raise source.error("there is no column of words beside one of labels; name them 'word' and 'label'")
        self._layout = layout
        cells = list(islice(self._cells(), MAX_LISTED_WORDS + 1))
        if len(cells) > MAX_LISTED_WORDS:
            raise source.error(f"the file is past the limit of {MAX_LISTED_WORDS:,} words", cells[-1][0])
        if not cells:
            raise source.error("the table has no rows", source.last_line())
        lines, texts, labels = map(list, zip(*cells, strict=True))
        if not is_sure and all(re.fullmatch("[01]+", text) for text in texts):
            self._doubt_bit_strings(texts)
        if _TOTAL.fullmatch(texts[-1]) and not set(texts[-1]) <= set("".join(texts[:-1])):
            raise source.error("this row looks like a total, and not a word; remove it", lines[-1])
        words = self._words(texts, lines)
        for word, label, line in zip(words, self._labels(labels, words, lines), lines, strict=True):
            self.add_word(word, label, line)
        self.alphabet = in_order(symbol for word in self.labels for symbol in word)
        if any(symbol.endswith(",") for symbol in self.alphabet):
            self.warnings.append("commas in a word are read as symbols, or parts of them; put spaces between symbols")

    def _cells(self) -> Iterator[tuple[int, str, str]]:
        """Each row's line, word and label."""
        delimiter, word, label, header, first_line = self._layout
        names = header[1] if header else [""] * (max(word, label) + 1)
        if unread := [name for place, name in enumerate(names) if name and place not in (word, label)]:
            self.warnings.append(f"these columns are not read: {', '.join(map(excerpt, unread[:5]))}")
        for line, cells in _rows(self.source, delimiter):
            if line < first_line and (sum(map(bool, cells)) > 1 or not header):
                self.warnings.append(f"line {line} is skipped as a title; if it is none, mend it")
            if line < first_line or cells == names or all(re.fullmatch(":?--+:?|", cell) for cell in cells):
                continue
            if delimiter == "\t" and line == self.source.last_line():
                cells += [""] * (len(names) - len(cells))  # a final tab is lost with the white space at the file's end
            if len(cells) <= max(word, label) or any(cells[len(names) :]):
                raise self.source.error(f"this row has {len(cells)} cells, and the table {len(names)}", line)
            text = re.sub("^'(?=[0-9 ]*$)", "", cells[word])  # the mark by which spreadsheets keep digits as text
            for pattern, problem in _NOT_A_WORD.items():
                if pattern.fullmatch(text):
                    raise self.source.error(f"{excerpt(text)} looks like {problem}", line)
            yield line, "" if text in EPSILONS else text, cells[label]

    def _doubt_bit_strings(self, texts: list[str]) -> None:
        fix = "if these are words as they stand, say so with file:path=...,words=true"
        if all(text[0] == "1" or text == "0" for text in texts):
            doubt = f"no bit string has a leading zero, so a spreadsheet may have dropped them; {fix}"
            if not _names_words(self._layout):
                raise self.source.error(doubt)
            self.warnings.append(doubt)
        elif Counter(map(len, texts)).most_common(1)[0][1] >= 0.9 * len(texts):
            self.warnings.append(f"nearly all bit strings have one length, so a truth table may be damaged; {fix}")

    def _words(self, texts: list[str], lines: list[int]) -> list[Word]:
        spaced = {symbol for text in texts if len(symbols := text.split()) > 1 for symbol in symbols}
        words = []
        for text, line in zip(texts, lines, strict=True):
            words.append(word := tuple(map(sys.intern, text.split()) if spaced else text))
            self.count_symbols(len(word), line)
            if len(word) == 1 and text not in spaced and spaced.issuperset(text):
                doubt = f"{excerpt(text)} may be one symbol or several, since other words have spaces between symbols"
                raise self.source.error(f"{doubt}; write all words in the same way", line)
        strangers = {word for word in words if len(word) == 1 and word[0] not in spaced}
        if spaced and len(strangers) > sum(len(word) > 1 for word in words):
            self.warnings.append("a few words hold spaces, so each word without spaces is read as one symbol")
        return words

    def _labels(self, cells: list[str], words: list[Word], lines: list[int]) -> list[Any]:
        """Output words, bits or classes."""
        if any(len(word) > 1 for word in words):
            outputs = (tuple(cell.split()) for cell in cells)
            if all(len(output) == len(word) for output, word in zip(outputs, words, strict=True)):
                return [tuple(cell.split()) for cell in cells]
        for cell, line in zip(cells, lines, strict=True):
            if cell.lower() in MISSING_WORDS:
                raise self.source.error("this word has no label", line)
        distinct = Counter(cells)
        bits = {cell: value for cell in distinct if (value := _value(cell)) is not None}
        if {0, -1} <= set(bits.values()):
            self.warnings.append("the labels hold both 0 and -1 or -, so they are read as classes")
        elif len(bits) == len(distinct):
            return [max(bits[cell], 0) for cell in cells]
        if all(map(WHOLE_NUMBER.fullmatch, distinct)):
            return list(map(int, cells))
        if 2 * sum(distinct[cell] for cell in bits) > len(cells) and len(bits) < len(distinct):
            place = next(place for place, cell in enumerate(cells) if cell not in bits)
            raise self.source.error(
                f"the label {excerpt(cells[place])} is no truth value, as the others are", lines[place]
            )
        if any(" " in cell for cell in distinct):
            self.warnings.append(
                "the labels are read as classes, since they do not all have one output for each symbol"
            )
        return cells
