"""Telling a table's titles and header from its first row of values."""

import itertools
import re

from teachsim.cube.formats.cells import BIT_STRING, INTEGER, LETTERS, OTHER, VALUES, code
from teachsim.files.source import Source, excerpt
from teachsim.files.tables import Row

OUT = re.compile(r"out(put)?([\W_\d].*)?")
NUMBERED_OUTPUTS = (OUT, re.compile(r"y[_\[]?\d+\]?"), re.compile(r"f[_\[]?\d+\]?"))
LABEL = re.compile(r"label|target|class|result|y[_ ]?true|true[_ ]?label|ground[_ ]?truth")
ONLY_OUTPUT = re.compile(rf"[fy]|f\(.*\)|{LABEL.pattern}")
ANY_OUTPUT = re.compile("|".join(names.pattern for names in (ONLY_OUTPUT, *NUMBERED_OUTPUTS)))
"""These patterns match names in lower case."""

_NUMBER = re.compile(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)?", re.IGNORECASE)
_RULER = re.compile("[-=+:]*")
_BITS = re.compile(r'[01][01\s,;|"-]*')


def is_comment(cells: list[str]) -> bool:
    """Whether a row is a comment. A spreadsheet's error value, such as #REF!, does not begin one."""
    return cells[0].startswith("# ")


def is_data(cells: list[str]) -> bool:
    """Whether a row holds only truth values, or at least two beside its notes."""
    if len(cells) < 2 or is_comment(cells) or _is_numbered_header(cells):
        return False
    codes = list(map(code, cells))
    if OTHER not in (codes[1:] if INTEGER.fullmatch(cells[0]) else codes):
        return any(found in VALUES for found in codes) or codes.count(BIT_STRING) == len(codes)
    values, pairs = _count_values(cells), [LETTERS[cell] for cell in cells if cell in LETTERS]
    return values > 1 or (values == 1 and BIT_STRING in codes) or len(set(pairs)) < len(pairs)


def data_places(rows: list[Row]) -> list[int]:
    """Which of a table's first rows are data, without a header that only looks like it."""
    places = [place for place, (_, cells) in enumerate(rows) if is_data(cells)]
    while len(places) > 1 and _holds_names(rows[places[0]][1], rows[places[0] + 1 :]):
        del places[0]
    return places


def split_top(source: Source, rows: list[Row]) -> tuple[list[Row], Row | None, list[Row]]:
    """The titles, the header and the values, among a table's first rows. One of them must be data."""
    first = data_places(rows)[0]
    top = [row for row in rows[:first] if not _is_ruler(row[1]) and not _is_commented_out(row[1])]
    values = rows[first:]
    filled = [place for place, cell in enumerate(values[0][1]) if cell]

    def could_be_header(cells: list[str]) -> bool:
        """The first column may hold row numbers, which need no name."""
        return sum(map(bool, cells)) > 1 and len(cells) > filled[-1] and all(cells[place] for place in filled[1:])

    plain = [row for row in top if not is_comment(row[1])]
    # numpy.savetxt writes the header as a comment.
    if not (top and could_be_header(top[-1][1])) or any(could_be_header(cells) for _, cells in plain):
        top = plain
    headers = [row for row in top if could_be_header(row[1])]
    if not headers and _is_numbered_header_of(values[0][1], values[1:]):
        top.append(values.pop(0))
    elif top and _is_damaged_row(top[-1][1], values, follows_header=any(row is not top[-1] for row in headers)):
        values.insert(0, top.pop())
    header = top.pop() if top and sum(map(bool, top[-1][1])) > 1 else None
    # Skipping these as titles would silently lose a row, or the names that say which columns are outputs.
    for line, cells in top:
        if _is_unsplit_row(text := " ".join(cells).strip()):
            raise source.error(f"{excerpt(text)} looks like a row of values, but is not split like the others", line)
        if header is None and could_be_header(cells):
            raise source.error(f"this line stands between the header, on line {line}, and the values", top[-1][0])
    return top, header, values


def _is_unsplit_row(text: str) -> bool:
    words = re.split(r'[\s,;|"]+', text)
    return bool(_BITS.fullmatch(text)) or (len(words) > 1 and all(code(word) in VALUES for word in words))


def _is_ruler(cells: list[str]) -> bool:
    return all(map(_RULER.fullmatch, cells))


def _is_commented_out(cells: list[str]) -> bool:
    """Whether a row is a row of values with a # before it."""
    bare = [cells[0].removeprefix("# "), *cells[1:]]
    return is_comment(cells) and _count_values(bare) > 0 and is_data(bare)


def _count_values(cells: list[str]) -> int:
    return sum(code(cell) in VALUES and cell not in LETTERS for cell in cells)


def _column_numbers(cells: list[str]) -> tuple[list[int], list[str]]:
    """The numbers with which a row begins, if they count columns or are the weights of bits; and what follows them."""
    names = list(itertools.dropwhile(lambda cell: not cell, cells))
    numbers = list(map(int, itertools.takewhile(INTEGER.fullmatch, names)))
    ascending = min(numbers, numbers[::-1])
    steps = list(itertools.pairwise(ascending))
    counts = all(after == before + 1 for before, after in steps) or all(
        after == 2 * before > 0 for before, after in steps
    )
    rest = [name for name in names[len(numbers) :] if name]
    return (numbers, rest) if steps and counts and ascending[0] <= 1 and not _count_values(rest) else ([], [])


def _is_numbered_header(cells: list[str]) -> bool:
    """Whether a row is a header such as 0,1,2 or 8,4,2,1,f. Its first number is ignored, as it could number a row."""
    return max(_column_numbers(cells)[0][1:], default=0) > 1


def _letters_in(rows: list[Row]) -> set[str]:
    """The letters that stand for truth values in these rows, each with its opposite."""
    return {letter for _, cells in rows for cell in cells for letter in LETTERS.get(cell, "")}


def _shares_bit_strings(cells: list[str], below: list[Row]) -> bool:
    """Whether one of the cells is a bit string, and has another below it."""
    return any(code(a) == code(b) == BIT_STRING for _, row in below for a, b in zip(cells, row, strict=False))


def _holds_names(cells: list[str], below: list[Row]) -> bool:
    """Whether a row such as x,y,f or 10,11 holds names, because its cells are unlike the values below."""
    if _count_values(cells):
        return False
    codes, used = list(map(code, cells)), _letters_in(below)
    if OTHER in codes:
        return sum(cell in used for cell in cells) < 2
    if BIT_STRING in codes:
        return not _shares_bit_strings(cells, below)
    is_letters = all(re.fullmatch("[a-zA-Z]?", cell) for cell in cells)
    return is_letters and any(cell in LETTERS and not used & {cell.lower(), cell.upper()} for cell in cells)


def _is_numbered_header_of(cells: list[str], values: list[Row]) -> bool:
    """Whether a row is a header such as 0,1,label or 2,1,0,f, which only the rows below can tell from values."""
    names = _column_numbers(cells)[1]
    if not names or _letters_in(values) or not all(ANY_OUTPUT.fullmatch(name.lower()) for name in names):
        return False
    return any(_count_values(row[cells.index(names[0]) :]) for _, row in values)


def _is_damaged_row(cells: list[str], values: list[Row], follows_header: bool) -> bool:
    """Whether a row above the values is a damaged row of values, which must not pass for the header."""
    if is_comment(cells):
        return False
    if follows_header and all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        return True
    if not follows_header and (_is_numbered_header(cells) or _is_numbered_header_of(cells, values)):
        return False
    used = _letters_in(values)
    return _count_values(cells) > 0 or sum(cell in used for cell in cells) > 1 or _shares_bit_strings(cells, values)
