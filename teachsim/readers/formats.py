"""Choosing the reader for a file."""

import os

from teachsim.readers.aiger import AigerFile
from teachsim.readers.csv_table import CsvFile
from teachsim.readers.dimacs import DimacsFile
from teachsim.readers.function_file import FunctionFile
from teachsim.readers.pla import PlaFile
from teachsim.readers.source import Source, excerpt
from teachsim.readers.truth import TruthFile

FORMATS: tuple[type[FunctionFile], ...] = (AigerFile, PlaFile, DimacsFile, TruthFile, CsvFile)
"""The first that claims a file, by content or by extension, reads it. So formats with a clear signature come first,
and binary ones before all that decode text. Bare digits and CSV come last: other files, if damaged, look like them."""


def read_functions(path: str | os.PathLike[str], inputs: int | None = None) -> FunctionFile:
    """``inputs`` is the number of input columns of a CSV table."""
    source = Source.open(path)
    for reader in FORMATS:
        if source.suffix in reader.suffixes or reader.recognises(source):
            if reader is CsvFile:
                return CsvFile(source, inputs)
            if inputs is not None:
                raise source.error(f"inputs is an option of CSV tables, and this file's format is {reader.format}")
            return reader(source)
    for number, line in source.lines(comment="#"):
        known = ", ".join(reader.format for reader in FORMATS)
        raise source.error(f"{excerpt(line)} begins no known format of task ({known})", number)
    raise source.error("the file is empty")
