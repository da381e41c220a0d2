"""What a user asks of a sweep, checked key by key."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.numbers import as_count
from teachsim.core.specs import MAX_DIGITS, check_expansion
from teachsim.files.source import Source
from teachsim.loop.metrics import METRICS
from teachsim.loop.options import Options
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS, Catalog
from teachsim.sweeps.tables import Table, as_text, check_count, read_table

MAX_SEEDS = 10**9
MAX_FILE_BYTES = 1 << 22
MAX_KEY_PARTS = 100
MAX_SECONDS = 10**6
DEFAULT_OPTIONS = Options(checkpoints="geometric:ratio=2")
_PASTED = {
    "[\u2018\u2019\u201c\u201d]": "TOML needs straight quotes",
    "\u00a0": "replace the no-break spaces with plain ones",
    "```": "remove the lines with ```",
    r'"[^"\n]*\\': "write a path with /, or in 'single quotes'",
    r"=\s*(True|False)\b": "write true and false in small letters",
    r"""\{\s*["']?\w+["']?\s*:""": 'write a table with =, as in {name = "mlp", width = [8, 32]}',
    r"\{[^{}\[\n]{0,200}\n": "a table in { } must stay on one line",
    r"=\s*\d+\.\.\d": 'put a range in quotes, as in "0..9"',
}
# TOML's parser takes quadratic time and memory on a.b.c.d..., and a sweep file has no use for such keys.
_DOTTED_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}""")
_SEED_RANGE = re.compile(r"\s*(\d{1,19})\s*\.\.\s*(\d{1,19})\s*")


@dataclass(frozen=True)
class Study:
    """The keys of a sweep file. Each of the trials' ``options`` is a key of its own."""

    tasks: tuple[str | Table, ...]
    learners: tuple[str | Table, ...]
    teachers: tuple[str | Table, ...]
    seeds: Sequence[int] = range(1)
    options: Options = DEFAULT_OPTIONS
    time_limit: float | None = None
    plugins: tuple[str, ...] = ()

    @staticmethod
    def from_keys(keys: Mapping[str, Any]) -> "Study":
        for key in keys:
            if key not in _READERS:
                raise unknown("key", key[:60], _READERS)
        for key in ("tasks", "learners", "teachers"):
            if keys.get(key) is None:
                raise InputError(f"the key {key} is missing")
        values = {key: _READERS[key](key, value) for key, value in keys.items() if value is not None}
        options = {option.name: values.pop(option.name) for option in fields(Options) if option.name in values}
        return Study(**values, options=replace(DEFAULT_OPTIONS, **options))

    def to_keys(self) -> dict[str, Any]:
        """JSON values from which ``from_keys`` makes this study again."""
        values = vars(self) | self.options.to_json()
        keys = {key: values.get(key) for key in _READERS}
        keys |= {key: list(value) for key, value in keys.items() if isinstance(value, tuple)}
        if isinstance(self.seeds, range):
            keys["seeds"] = f"{self.seeds[0]}..{self.seeds[-1]}" if self.seeds[0] else len(self.seeds)
        return {key: value for key, value in keys.items() if value is not None and (key != "plugins" or value)}


def read_study(path: str | os.PathLike[str]) -> Study:
    source = Source.open(path)
    if len(source.data) > MAX_FILE_BYTES:
        raise source.error(f"a sweep file may have up to {MAX_FILE_BYTES >> 20} MiB")
    text = source.text
    if dotted := _DOTTED_KEY.search(text):
        line = text.count("\n", 0, dotted.start()) + 1
        raise source.error(f"this key is nested past the limit of {MAX_KEY_PARTS} parts", line)
    try:
        return Study.from_keys(tomllib.loads(text))
    except RecursionError:
        raise InputError(f"{path}: its lists are nested too deeply") from None
    except ValueError as error:  # TOML's own errors name the line
        hint = next((f"; {advice}" for signs, advice in _PASTED.items() if re.search(signs, text)), "")
        raise InputError(f"{path}: {error}{'' if isinstance(error, InputError) else hint}") from None


def _items(value: object) -> list[Any]:
    """One item may stand for a list of one."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def _pieces(catalog: Catalog, key: str, value: object) -> tuple[str | Table, ...]:
    read_spec = partial(_spec, catalog)
    pieces = tuple(
        read_table(item, catalog.kind, read_spec) if isinstance(item, Mapping) else read_spec(item)
        for item in _items(value)
    )
    if not pieces:
        raise InputError(f"{key} is empty")
    check_expansion(piece for piece in pieces if isinstance(piece, str))
    check_count(pieces, catalog.kind)
    return pieces


def _spec(catalog: Catalog, item: object) -> str:
    if isinstance(item, str | Path):
        return as_text(f"a {catalog.kind}", item)
    if (name := catalog.name_of(item)) is None:
        raise InputError(
            f"{catalog.kind}s holds {item!r:.60}, which is neither a spec in quotes "
            f"nor something registered with register_{catalog.kind}"
        )
    return name


def _seeds(key: str, value: object) -> Sequence[int]:
    seeds: Sequence[int]
    if isinstance(value, str):
        if (ends := _SEED_RANGE.fullmatch(value)) is None:
            raise InputError(
                f'seeds is a number without quotes, a list, or a range such as "100..119", not {value!r:.60}'
            )
        seeds = range(int(ends[1]), int(ends[2]) + 1)
    elif isinstance(value, range) and value.step == 1 and value.start >= 0:
        seeds = value
    elif isinstance(value, Iterable):
        seeds = tuple(sorted({as_count(seed, "a seed") for seed in value}))
    else:
        seeds = range(as_count(value, "seeds"))
    if not seeds or seeds[MAX_SEEDS:] or seeds[-1] >= 2**63:
        raise InputError(f"a sweep has between 1 and {MAX_SEEDS:,} seeds, each below 2^63")
    return seeds


def _count(what: str, value: object) -> int:
    if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        raise InputError(f"{what} is past the limit of {MAX_DIGITS:,} digits")
    return as_count(value, what)


def _checkpoints(key: str, value: object) -> str | Sequence[int]:
    return value if isinstance(value, str) else tuple(sorted({_count("a checkpoint", n) for n in _items(value)}))


def _metrics(key: str, value: object) -> tuple[str, ...]:
    """Their order changes no result, so it must not change a stored key."""
    return tuple(sorted({_spec(METRICS, item) for item in _items(value)}))


def _flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r:.60}")
    return value


def _seconds(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value <= MAX_SECONDS:
        raise InputError(f"{key} must be a number of seconds above 0 and up to 1e6, not {value!r:.60}")
    return float(value)


def _plugins(key: str, value: object) -> tuple[str, ...]:
    return tuple(as_text("a plugin's path", path) for path in _items(value))


Reader = Callable[[str, Any], Any]
"""From a key and its value as it was written, to the checked value."""

_BY_TYPE: dict[Any, Reader] = {int | None: _count, str: as_text, str | None: as_text, bool: _flag}
_BY_NAME: dict[str, Reader] = {"checkpoints": _checkpoints, "metrics": _metrics}
_READERS: dict[str, Reader] = {
    "tasks": partial(_pieces, TASKS),
    "learners": partial(_pieces, LEARNERS),
    "teachers": partial(_pieces, TEACHERS),
    "seeds": _seeds,
    **{option.name: _BY_NAME.get(option.name) or _BY_TYPE[option.type] for option in fields(Options)},
    "time_limit": _seconds,
    "plugins": _plugins,
}
