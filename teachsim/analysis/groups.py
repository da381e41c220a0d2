"""Two groups of trials that a user names, and the pairs of their cells that differ in nothing else."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from teachsim.analysis.axes import Piece, Pieces, find_option, options_in, pieces_of, spec_of, spell
from teachsim.analysis.summary import Cell, Summary
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.specs import Spec
from teachsim.sweeps.option_columns import in_order, option_values

Group = str | Sequence[str]
_ASSIGNMENT = re.compile(r"([\w.-]+)\s*=\s*(.+)", re.DOTALL)


class _Condition(NamedTuple):
    kind: str
    option: str | None
    """None where a whole piece is named."""
    cells: set[Cell]


def pair_up(summaries: Mapping[Cell, Summary], first: Group, second: Group) -> list[tuple[Cell, Cell]]:
    """Pair each cell of the first group with those of the second that agree in all that the groups do not name."""
    pieces = pieces_of(summaries)
    sides = [_conditions(pieces, group) for group in (first, second)]
    members = [[cell for cell in pieces if all(cell in part.cells for part in side)] for side in sides]
    for group, cells in zip((first, second), members, strict=True):
        if not cells:
            raise InputError(f"no trial meets all of {group!r}")
    if both := sorted(set(members[0]) & set(members[1])):
        raise InputError(f"a comparison needs two separate groups, and both hold {', '.join(map(str, both[0]))}")
    named = defaultdict(set)
    for condition in (*sides[0], *sides[1]):
        named[condition.kind].add(condition.option)

    ours, theirs = (options_in({cell: pieces[cell] for cell in cells}) for cells in members)
    swept = [option for option in ours if len(ours[option]) > 1 and len(theirs.get(option, ())) > 1]

    def rest(piece: Piece) -> object:
        options = named[piece.kind]
        if None in options:  # whole pieces, such as mlp against transformer, are paired at each width that both vary
            return tuple(piece.values.get(option.name) for option in swept if option.kind == piece.kind)
        return piece.without([option for option in options if option]) if options else piece.shown

    partners = defaultdict(list)
    for cell in members[1]:
        partners[tuple(map(rest, pieces[cell].values()))].append(cell)
    pairs = [(cell, other) for cell in members[0] for other in partners[tuple(map(rest, pieces[cell].values()))]]
    if not pairs:
        raise InputError(
            f"{first!r} and {second!r} were never run with all else the same; "
            "name each piece that differs, as in 'mlp + iid'"
        )
    return pairs


def _conditions(pieces: Pieces, group: Group) -> list[_Condition]:
    if isinstance(group, str):
        is_one_name = any(group in cell for cell in pieces)  # a formula may hold a plus sign
        group = [group] if is_one_name else group.split(" + ")
    if not isinstance(group, Sequence) or not group or not all(isinstance(part, str) for part in group):
        raise InputError(f'a group is text such as "mlp" or "width=8", or a list of such, not {group!r:.60}')
    return [_condition(pieces, part.strip()) for part in group]


def _condition(pieces: Pieces, text: str) -> _Condition:
    kinds: Sequence[str] = Cell._fields
    name = text
    if not any(text in cell for cell in pieces) and (assignment := _ASSIGNMENT.fullmatch(text)):
        if assignment[1] not in Cell._fields:
            return _option_condition(pieces, assignment[1], assignment[2])
        kinds, name = (assignment[1],), assignment[2]
    found = [_Condition(kind, None, cells) for kind in kinds if (cells := _cells_with(pieces, kind, name))]
    if not found:
        known = {str(getattr(cell, kind)) for cell in pieces for kind in kinds}
        raise unknown(kinds[0] if len(kinds) == 1 else "task, learner or teacher", name[:200], known)
    if len(found) > 1:
        raise InputError(f"{name} names several pieces; write {' or '.join(f'{c.kind}={name}' for c in found)}")
    return found[0]


def _cells_with(pieces: Pieces, kind: str, name: str) -> set[Cell]:
    """Find the cells whose piece has this name.

    If there are none, find those with this spec in another spelling, and failing that those that add options to it.
    """
    spec = spec_of(kind, name)
    # A piece may have run as another, as transformer does on words. The options then have that one's defaults.
    named = {
        cell: (piece.values, option_values(kind, str(Spec(piece.name, spec.options))))
        for cell, own in pieces.items()
        if spec.name in ((piece := own[kind]).name, spec_of(kind, piece.shown).name)
    }
    return (
        {cell for cell in pieces if getattr(cell, kind) == name}
        or {cell for cell, (has, wanted) in named.items() if has == wanted}
        or {cell for cell, (has, wanted) in named.items() if all(has.get(key) == wanted[key] for key in spec.options)}
    )


def _option_condition(pieces: Pieces, key: str, text: str) -> _Condition:
    option = find_option(pieces, key)

    def has_value(piece: Piece) -> bool:
        wanted = option_values(piece.kind, str(Spec(piece.name, {option.name: text})))  # in the type of that piece
        return option.name in piece.values and piece.values[option.name] == wanted.get(option.name)

    if not (cells := {cell for cell, own in pieces.items() if has_value(own[option.kind])}):
        values = sorted(options_in(pieces)[option], key=in_order)
        raise InputError(f"no trial has {key}={text[:60]}; its values are {', '.join(map(spell, values[:40]))}")
    return _Condition(option.kind, option.name, cells)
