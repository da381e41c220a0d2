"""Choosing the reader for a file."""

import os

from teachsim.cube.formats.aiger import AigerFile
from teachsim.cube.formats.bench import BenchFile
from teachsim.cube.formats.blif import BlifFile
from teachsim.cube.formats.csv_table import CsvFile
from teachsim.cube.formats.dimacs import DimacsFile
from teachsim.cube.formats.function_file import FunctionFile
from teachsim.cube.formats.other_formats import refuse_other_formats
from teachsim.cube.formats.pla import PlaFile
from teachsim.cube.formats.truth import TruthFile
from teachsim.files.source import Source, excerpt

FORMATS: tuple[type[FunctionFile], ...] = (AigerFile, BlifFile, BenchFile, PlaFile, DimacsFile, TruthFile, CsvFile)
"""The first that claims a file, by content or by extension, reads it. So formats with a clear signature come first,
and binary ones before all that decode text. Bare digits and CSV come last: other files, if damaged, look like them."""


def read_functions(path: str | os.PathLike[str], inputs: int | None = None) -> FunctionFile:
    """Read a file of Boolean functions. ``inputs`` is the number of input columns of a CSV table."""
    return functions_in(Source.open(path), inputs)


def functions_in(source: Source, inputs: int | None = None, other_formats: tuple[str, ...] = ()) -> FunctionFile:
    """Parse a file of Boolean functions. The error for an unknown format also lists ``other_formats``."""
    reader = reader_of(source, other_formats)
    if reader is CsvFile:
        return CsvFile(source, inputs)
    if inputs is not None:
        raise source.error(f"inputs is an option of CSV tables, and this file's format is {reader.format}")
    return reader(source)


def reader_of(source: Source, other_formats: tuple[str, ...] = ()) -> type[FunctionFile]:
    known = ", ".join(dict.fromkeys([*(reader.format for reader in FORMATS), *other_formats]))
    for reader in FORMATS:
        if source.suffix in reader.suffixes:
            return reader
        if reader is CsvFile:  # source code has commas and digits too
            refuse_other_formats(source, known)
        if reader.recognises(source):
            return reader
    for number, line in source.lines(comment="#"):
        raise source.error(f"{excerpt(line)} begins no known format of task ({known})", number)
    raise source.error("the file is empty")
