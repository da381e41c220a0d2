"""An option of the task, learner or teacher as an axis: which cells differ in nothing else, and where each lies."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from teachsim.analysis.summary import Cell, Summary
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.specs import Spec, format_value
from teachsim.registry.building import task_spec
from teachsim.sweeps.option_columns import Option, Value, as_spec, column_names, in_order, option_values


class Piece(NamedTuple):
    """The task, learner or teacher of a cell."""

    kind: str
    shown: str
    """Its name in the frame, which a user may have replaced."""
    resolved: str
    """The spec that it ran as."""

    @property
    def name(self) -> str:
        return as_spec(self.resolved).name

    @property
    def values(self) -> Mapping[str, Value]:
        return option_values(self.kind, self.resolved)

    def without(self, options: Collection[str]) -> tuple[object, ...]:
        """Return a key that two pieces share if they differ only in these options."""
        return self.name, *sorted(item for item in self.values.items() if item[0] not in options)


Pieces = Mapping[Cell, Mapping[str, Piece]]
"""The piece of each kind in each cell."""


@dataclass(frozen=True)
class Axis:
    option: Option
    name: str
    """The name of the option's column."""
    series: Mapping[Cell, Mapping[Value | None, Cell]]
    """Each series of cells that differ only in the option, by value and in order. None is a piece that lacks it."""

    @property
    def values(self) -> list[Value | None]:
        return sorted({value for cells in self.series.values() for value in cells}, key=in_order)

    def label(self, value: Value | None) -> str:
        return f"no {self.name}" if value is None else f"{self.name}={spell(value)}"


def spell(value: Value) -> str:
    return format_value(value).removesuffix(".0") if isinstance(value, float) else format_value(value)


def spec_of(kind: str, name: object) -> Spec:
    """The spec that a name stands for, which for a task may be a path."""
    with suppress(InputError):
        return task_spec(str(name)) if kind == "task" else Spec.parse(str(name))
    return Spec(str(name), {})


def pieces_of(summaries: Mapping[Cell, Summary]) -> Pieces:
    def piece(kind: str, shown: str, summary: Summary) -> Piece:
        resolved = summary.trials[f"resolved_{kind}"].iloc[0] if f"resolved_{kind}" in summary.trials else None
        return Piece(kind, shown, resolved if isinstance(resolved, str) else str(spec_of(kind, shown)))

    return {
        cell: {kind: piece(kind, shown, summary) for kind, shown in cell._asdict().items()}
        for cell, summary in summaries.items()
    }


def options_in(pieces: Pieces) -> dict[Option, set[Value]]:
    """The values that each option takes."""
    found = defaultdict(set)
    for piece in dict.fromkeys(piece for own in pieces.values() for piece in own.values()):
        for name, value in piece.values.items():
            found[Option(piece.kind, name)].add(value)
    return dict(found)


def find_option(pieces: Pieces, text: object) -> Option:
    """The option that ``width`` or ``learner.width`` names. Of several with one name, it is the one that varies."""
    options, wanted = options_in(pieces), str(text).strip().replace("-", "_")
    named = [option for option in options if wanted in (option.name, str(option))]
    if not named:
        varying = [name for option, name in column_names(options).items() if len(options[option]) > 1]
        error = unknown("option", str(text)[:60], column_names(options).values())
        raise InputError(f"{error} (these vary: {', '.join(varying)})" if varying else str(error))
    likely = [option for option in named if len(options[option]) > 1] or named
    if len(likely) > 1:
        raise InputError(f"several kinds of piece have the option {wanted}; write {' or '.join(map(str, likely))}")
    return likely[0]


def find_axis(summaries: Mapping[Cell, Summary], x: str) -> Axis:
    pieces = pieces_of(summaries)
    option = find_option(pieces, x)
    names = _shared_names([own[option.kind] for own in pieces.values()], option.name)
    series: dict[Cell, dict[Value | None, Cell]] = defaultdict(dict)
    for cell, own in pieces.items():
        piece = own[option.kind]
        cells = series[cell._replace(**{option.kind: names[piece]})]
        if (other := cells.setdefault(piece.values.get(option.name), cell)) != cell:
            raise InputError(
                f"{getattr(other, option.kind)} and {piece.shown} are the same {option.kind} with the same options, "
                f"so they have one place on the axis of {option.name}; select one of them"
            )
    ordered = {shared: {v: cells[v] for v in sorted(cells, key=in_order)} for shared, cells in series.items()}
    return Axis(option, column_names(options_in(pieces))[option], ordered)


def _shared_names(pieces: list[Piece], option: str) -> dict[Piece, str]:
    """Each piece's name without the option, such as ``mlp:depth=2``. Pieces that differ in nothing else share it."""
    groups: dict[object, list[Piece]] = defaultdict(list)
    for piece in dict.fromkeys(pieces):
        groups[piece.without([option])].append(piece)
    names: dict[Piece, str] = {}
    taken: set[str] = set()
    for group in groups.values():
        if not any(option in piece.values for piece in group):
            names |= {piece: piece.shown for piece in group}
            continue
        # The shortest name that the user wrote, if all agree on what it is; or else the spec in full.
        written = [spec_of(piece.kind, piece.shown) for piece in group]
        resolved = as_spec(group[0].resolved)
        spec = min(written, key=lambda spec: len(spec.options.keys() - {option}))
        if len({spec.name for spec in written}) > 1:
            spec = Spec(resolved.name, _not_default(group[0]))
        name = _spelled_without(spec, option)
        name = _spelled_without(resolved, option) if name in taken else name
        taken.add(name)
        names |= dict.fromkeys(group, name)
    return names


def _not_default(piece: Piece) -> dict[str, str]:
    defaults = option_values(piece.kind, piece.name)
    return {
        key: text for key, text in as_spec(piece.resolved).options.items() if piece.values[key] != defaults.get(key)
    }


def _spelled_without(spec: Spec, option: str) -> str:
    return str(Spec(spec.name, {key: value for key, value in spec.options.items() if key != option}))


def worth_an_axis(summaries: Mapping[Cell, Summary]) -> list[str]:
    """The options in which one learner, or one teacher, was run with several values."""
    pieces, values = pieces_of(summaries), defaultdict(set)
    for piece in (own[kind] for own in pieces.values() for kind in ("learner", "teacher")):
        for name, value in piece.values.items():
            values[Option(piece.kind, name), piece.name].add(value)
    names = column_names(options_in(pieces))
    return list(dict.fromkeys(names[option] for (option, _), taken in values.items() if len(taken) > 1))
