"""Tasks from users' files, of whichever domain the file's format belongs to."""

from contextlib import suppress

from teachsim.core.exceptions import InputError
from teachsim.core.task import Task
from teachsim.cube.formats import choosing as cube_formats
from teachsim.cube.formats.csv_table import CsvFile
from teachsim.cube.formats.task_file import TaskFile
from teachsim.files.source import Source
from teachsim.sequences.formats import choosing as word_formats
from teachsim.sequences.formats.csv_words import CsvWords
from teachsim.sequences.formats.dot import DotFile
from teachsim.sequences.formats.word_file import WordFile

_WORD_FORMATS = tuple(reader.format for reader in word_formats.FORMATS)


def file_task(
    path: str,
    output: int | str = 0,
    inputs: int | None = None,
    max_length: int | None = None,
    trace: bool = False,
    words: bool | None = None,
) -> Task:
    """A file of a Boolean function (PLA, .truth, DIMACS, AIGER, BLIF, .bench, CSV), an automaton or labelled words.

    Args:
        path: The file. Its content and its extension tell its format.
        output: Which output of a Boolean function to learn: its number from 0, its name, or ``all``.
        inputs: How many columns of a CSV truth table, from the left, are inputs.
        max_length: For an automaton or labelled words, the length of the longest word in the domain.
        trace: For an automaton, whether each example also holds the states that it passes through.
        words: Whether a CSV file holds labelled words. By default, a file is read as words only if it cannot be read as
            a truth table.
    """
    file = open_task_file(path, inputs, max_length, trace, words)
    if isinstance(file, TaskFile):
        return file.task(output)
    if output not in (0, "all"):
        raise InputError(f"{path}: there is no output {output!r:.40}; a task on words has only one")
    return file


def open_task_file(
    path: str, inputs: int | None = None, max_length: int | None = None, trace: bool = False, words: bool | None = None
) -> TaskFile | Task:
    """A Boolean function's file, whose output is still to be chosen, or the one task of a file of words."""
    file = _parse(source := Source.open(path), inputs, words)
    if isinstance(file, WordFile):
        if inputs is not None:
            raise source.error("inputs is an option of truth tables, and this file holds an automaton or words")
        return file.task(max_length, trace)
    if max_length is not None or trace:
        fix = "; to read its bit strings as words, add words=true" if isinstance(file.functions, CsvFile) else ""
        raise source.error(f"max_length and trace are options of words, and this is a function of bits{fix}")
    return file


def _parse(source: Source, inputs: int | None, words: bool | None) -> TaskFile | WordFile:
    """Read a file as a function of bits if that is possible and ``words`` is not true, and otherwise as words."""
    if reader := word_formats.reader_by_extension(source):
        return reader(source)
    if words:
        reader = word_formats.reader_by_content(source)
        return CsvWords(source, is_sure=True) if reader in (None, CsvWords) else reader(source)
    try:
        return TaskFile(cube_formats.functions_in(source, inputs, _WORD_FORMATS))
    except InputError:
        reader = word_formats.reader_by_content(source)
        if reader is None or (reader is not DotFile and (words is False or inputs or _is_no_table(source))):
            raise
    return reader(source)


def _is_no_table(source: Source) -> bool:
    """Whether the file is a damaged one of a format other than CSV, whose lines must not be taken for words."""
    with suppress(InputError):
        return cube_formats.reader_of(source) is not CsvFile
    return False
