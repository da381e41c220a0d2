"""Choosing the reader for a file."""

import os

from teachsim.readers.function_file import FunctionFile
from teachsim.readers.pla import PlaFile
from teachsim.readers.source import Source, excerpt
from teachsim.readers.truth import TruthFile

FORMATS: tuple[type[FunctionFile], ...] = (PlaFile, TruthFile)
"""The first that claims a file, by content or by extension, reads it. So formats with a clear signature come first,
and binary ones before all that decode text. Bare digits come last: a PLA that lost its header looks like them."""


def read_functions(path: str | os.PathLike[str]) -> FunctionFile:
    source = Source.open(path)
    for reader in FORMATS:
        if source.suffix in reader.suffixes or reader.recognises(source):
            return reader(source)
    for number, line in source.lines(comment="#"):
        known = ", ".join(reader.format for reader in FORMATS)
        raise source.error(f"{excerpt(line)} begins no known format of task ({known})", number)
    raise source.error("the file is empty")
