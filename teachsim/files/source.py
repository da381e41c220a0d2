"""Opening users' files and decoding their text, the same way for every format."""

import codecs
import difflib
import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import PurePath

from teachsim.core.exceptions import InputError

MAX_FILE_BYTES = 64 << 20
MAX_LINE_LENGTH = 1 << 24
_EARLY_LINES = 100

_PADDING = "\0\x1a \t\n"
_NOT_TEXT = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd"): "this is a compressed file; unpack it first",
    (b"PK\x03\x04",): "this is a compressed file, such as .zip or .xlsx; unpack it, or save it as CSV or plain text",
    (b"\xd0\xcf\x11\xe0",): "this is an Excel or Word file; save it as CSV or plain text",
    (b"{\\rtf",): "this is rich text (RTF); save it as plain text",
    (b"version https://git-lfs",): "this is a Git LFS pointer, not the file itself; run git lfs pull",
}
_OPENING_FENCE = re.compile(r"\s*+```\w*[ \t]*(?=\n)")
_LINE = re.compile(r"\S[^\n]*")


class Source:
    """The content of a file, with its name for messages."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data
        self.suffix = PurePath(name).suffix.lower()

    @staticmethod
    def open(path: str | os.PathLike[str]) -> "Source":
        name = os.fspath(path)
        location = os.path.expanduser(name)  # a shell leaves the ~ of file:path=~/f.pla as it is
        if os.path.isdir(location):
            raise InputError(f"{name} is a folder, not a file")
        try:
            with open(location, "rb") as file:
                too_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
                data = b"" if too_large else file.read(MAX_FILE_BYTES + 1)  # a pipe has no size
        except FileNotFoundError:
            raise InputError(f"{name}: no such file{_nearest_file(location)}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None
        if too_large:
            raise _too_large(name)
        return Source.within_limit(name, data)

    @staticmethod
    def standard_input() -> "Source":
        if sys.stdin is None:
            raise InputError("standard input is closed")
        return Source.within_limit("standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1))

    @staticmethod
    def within_limit(name: str, data: bytes) -> "Source":
        if len(data) > MAX_FILE_BYTES:
            raise _too_large(name)
        return Source(name, data)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}, line {line}: {message}" if line else f"{self.name}: {message}")

    @cached_property
    def text(self) -> str:
        """The text with plain newlines, and without byte-order marks or the padding that old systems add at the end."""
        for signatures, message in _NOT_TEXT.items():
            if self.data.startswith(signatures):
                raise self.error(message)
        text = self._decoded().replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
        text = text.rstrip(_PADDING)
        if (place := text.find("\0")) >= 0:
            raise self.error("this is not text (it holds a NUL byte)", text.count("\n", 0, place) + 1)
        return _unfenced(text)

    def _decoded(self) -> str:
        # UTF-8, -16 or -32, by the byte-order mark or the first zero bytes. It does not guess, as detectors do.
        encoding = json.detect_encoding(self.data)
        if encoding.startswith("utf-8") or not self.data[1:].strip(_PADDING.encode() + b"\r"):  # one character, padded
            return decode_narrow(self.data.replace(codecs.BOM_UTF8, b""))
        try:
            return self.data.decode(encoding)
        except UnicodeDecodeError as error:
            line = self.data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise self.error(f"the {encoding[:6].upper()} text is damaged or cut short", line) from None

    def lines(self, comment: str | None = None) -> Iterator[tuple[int, str]]:
        """Each line's number and stripped text, without those that are blank or begin with the pattern ``comment``."""
        text, number, counted = self.text, 1, 0
        skipped = None if comment is None else re.compile(comment)
        for match in _LINE.finditer(text):
            number += text.count("\n", counted, match.start())
            counted = match.end()
            if skipped is None or not skipped.match(match[0]):
                yield number, match[0].rstrip()

    def lines_to_split(self, comment: str) -> Iterator[tuple[int, str]]:
        """Yield the lines, and refuse a very long one: split into words, a line takes twenty times its memory."""
        for number, line in self.lines(comment):
            if len(line) > MAX_LINE_LENGTH:
                raise self.error(f"this line is past the limit of {MAX_LINE_LENGTH:,} characters", number)
            yield number, line

    def first_line(self, comment: str | None = None) -> str:
        return next(self.lines(comment), (0, ""))[1]

    def has_early_line(self, pattern: str, comment: str | None = None) -> bool:
        """Whether one of the first lines begins with this pattern, in any case. A title may stand above a header."""
        early = islice(self.lines(comment), _EARLY_LINES)
        return any(re.match(pattern, line[:1000], re.IGNORECASE) for _, line in early)

    def last_line(self) -> int:
        """The number of the last line, or 0 in an empty file."""
        return self.text.count("\n") + bool(self.text)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")


def _unfenced(text: str) -> str:
    """Remove a code fence that was pasted along from a README or a chat. Lines keep their numbers."""
    if not text.endswith("\n```") or (fence := _OPENING_FENCE.match(text)) is None:
        return text
    return ("\n" * fence[0].count("\n") + text[fence.end() : -3]).rstrip(" \t\n")


def decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("latin-1")  # every format's syntax is ASCII, so only names and comments differ


def _nearest_file(location: str) -> str:
    folder, name = os.path.split(location)
    try:
        nearest = difflib.get_close_matches(name, os.listdir(folder or "."), n=1, cutoff=0.75)
    except (OSError, ValueError):
        return ""
    return f"; did you mean {os.path.join(folder, nearest[0])}?" if nearest else ""


def excerpt(text: str) -> str:
    """Users' text for a message: quoted, short, and free of control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "...")
