"""Specs: ``name`` or ``name:key=value,key=value``, and the conversion of their values.

A value in double quotes is taken as it stands: it is never split, and is never a range.
"""

import inspect
import itertools
import math
import re
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.numbers import as_fraction

_NEXT_OPTION = re.compile(r",(?=\s*[A-Za-z_][\w-]*\s*=)")  # other commas belong to a value, such as a path
_QUOTED = re.compile(r'(?:^|(?<=[=/]))\s*"[^"]*"(?=\s*(?:[,/;]|$))')  # a whole value, or an item of a list
_FORMULA = "text"  # the one option whose quotes are part of its value: in a formula, they enclose an input's name
_MAY_NEED_QUOTES = re.compile(r"[,/;]|\.\.|^\s|\s$|^$")
_RANGE = re.compile(r"(-?\d{1,30})\s*\.\.\s*(-?\d{1,30})")
_HAS_RANGE = re.compile(rf"=\s*{_RANGE.pattern}\s*(,|$)")
MAX_EXPANSION = 100_000
MAX_EXPANDED_LENGTH = 1 << 26
MAX_DIGITS = 2_000
"""The most digits in a whole number. Python refuses to print more than 4,300."""
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class _TooLong(InputError):
    """A whole number, but past the limit."""


class Quoted(str):
    """A value that was given in double quotes. The string holds it without them, and a spec prints it with them."""


def split_outside_quotes(separator: str | re.Pattern[str], text: str) -> list[str]:
    """Split a part of a spec at a regular expression, except inside a quoted value.

    >>> split_outside_quotes("/", 'a/"b/c"/d')
    ['a', '"b/c"', 'd']
    """
    masked = _QUOTED.sub(lambda quoted: '"' * len(quoted[0]), text)
    ends = [0, *(end for found in re.finditer(separator, masked) for end in found.span()), len(text)]
    return [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]


def _unquoted(text: str) -> str:
    """Drop quotes that change nothing, so that both spellings name the same trial."""
    if not _QUOTED.fullmatch(text):
        return text
    value = text[1:-1]
    return Quoted(value) if _MAY_NEED_QUOTES.search(value) or not isinstance(_guess(value), str) else value


@dataclass(frozen=True)
class Spec:
    name: str
    options: Mapping[str, str]

    @staticmethod
    def parse(text: str) -> "Spec":
        name, _, rest = text.partition(":")
        options: dict[str, str] = {}
        for part in split_outside_quotes(_NEXT_OPTION, rest.rstrip(", ")) if rest.strip() else []:
            key, equals, value = (piece.strip() for piece in part.partition("="))
            key = key.replace("-", "_")
            if not (key and equals and value):
                raise InputError(f"in {text[:200]!r}, {part.strip()[:60]!r} is not of the form key=value")
            if key in options:
                raise InputError(f"in {text[:200]!r}, {key[:60]} is given twice")
            options[key] = value if key == _FORMULA else _unquoted(value)
        return Spec(name.strip(), options)

    def with_values(self, values: Mapping[str, str]) -> "Spec":
        """The spec of this name with just these options. Those that were quoted here stay quoted."""
        quoted = {key: Quoted(values[key]) for key in values if isinstance(self.options.get(key), Quoted)}
        return Spec(self.name, {**values, **quoted})

    def spelled_with(self, further: Iterable[str]) -> str:
        """The text of this spec with further options, each from ``spell_option``."""
        own = split_outside_quotes(_NEXT_OPTION, str(self).partition(":")[2]) if self.options else []
        text = ",".join(parts := [*own, *further])
        if '"' in text and split_outside_quotes(_NEXT_OPTION, text) != parts:
            raise InputError(f"the double quotes in {text[:200]!r} would join two options")
        return f"{self.name}:{text}" if parts else self.name

    def __str__(self) -> str:
        options = ",".join(
            f'{key}="{value}"' if isinstance(value, Quoted) else f"{key}={value}" for key, value in self.options.items()
        )
        return f"{self.name}:{options}" if options else self.name


def expand(text: str) -> list[str]:
    """The specs that one with ranges stands for. Both ends of a range count.

    >>> expand("comparator:m=4..6")
    ['comparator:m=4', 'comparator:m=5', 'comparator:m=6']
    """
    if not _HAS_RANGE.search(text):
        return [text]
    check_expansion([text])
    spec = Spec.parse(text)
    choices = [_choices(value, text) for value in spec.options.values()]
    options = (dict(zip(spec.options, map(str, values), strict=True)) for values in itertools.product(*choices))
    return [str(spec.with_values(chosen)) for chosen in options]


def check_expansion(texts: Iterable[str]) -> None:
    """Refuse specs whose ranges together expand to too many, before any is expanded."""
    total = length = 0
    for text in texts:
        count = 1
        for value in Spec.parse(text).options.values() if _HAS_RANGE.search(text) else ():
            count *= len(_choices(value, text)[: MAX_EXPANSION + 1])
            count = min(count, MAX_EXPANSION + 1)
        total, length = total + count, length + count * len(text)
        if total > MAX_EXPANSION:
            raise InputError(f"with {text[:200]!r} there are too many specs: the limit is {MAX_EXPANSION:,}")
        if length > MAX_EXPANDED_LENGTH:
            raise InputError(f"with {text[:200]!r} the specs are past the limit of {MAX_EXPANDED_LENGTH:,} characters")


def _choices(value: str, text: str) -> Sequence[object]:
    if isinstance(value, Quoted) or (ends := _RANGE.fullmatch(value)) is None:
        return [value]
    first, last = int(ends[1]), int(ends[2])
    if last < first:
        raise InputError(f"in {text[:200]!r}, the range {value} is empty; write the smaller end first")
    return range(first, last + 1)


def parameters(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The named parameters of a function or a class."""
    try:
        signature = inspect.signature(factory, eval_str=True)
    except (NameError, AttributeError, SyntaxError, TypeError):  # an annotation that is not for Python to resolve
        signature = inspect.signature(factory)
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return {name: entry for name, entry in signature.parameters.items() if entry.kind not in variadic}


def with_keywords(
    accepted: Mapping[str, inspect.Parameter], factory: Callable[..., Any], spec: Spec
) -> Mapping[str, inspect.Parameter]:
    """Add the spec's other options to ``accepted`` if the factory takes ``**keywords``."""
    others = sorted(spec.options.keys() - accepted.keys() - {"rng"})
    if not others or all(entry.kind != entry.VAR_KEYWORD for entry in inspect.signature(factory).parameters.values()):
        return accepted
    return {**accepted, **dict.fromkeys(others, inspect.Parameter("keyword", inspect.Parameter.KEYWORD_ONLY))}


def bind(spec: Spec, accepted: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """The spec's options as the types that the parameters ask for."""
    for key in spec.options:
        if key not in accepted:
            raise unknown(f"option of {spec.name},", key[:60], accepted)
    for key, parameter in accepted.items():
        if parameter.default is parameter.empty and key not in spec.options:
            raise InputError(f"{spec.name} needs the option {key}, as in {spec.name}:{key}=...")
    return {key: _convert(text, _wanted(accepted[key]), key, spec) for key, text in spec.options.items()}


def format_value(value: Any) -> str:
    """A value as a spec would spell it."""
    if isinstance(value, list | tuple):
        return "/".join(map(format_value, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def spell_option(key: str, value: Any, type_name: str | None) -> str:
    """``key=value`` as a person would write it in a spec, with quotes only where the value needs them.

    Text stays text, except that it may be a range, or a list with /, where the option's ``value_type`` allows that.

    >>> spell_option("m", "2..5", "int"), spell_option("pattern", "2..5", "str"), spell_option("w", [1, "1/2"], "list")
    ('m=2..5', 'pattern="2..5"', 'w=1/"1/2"')
    """
    if isinstance(value, list):
        if type_name != "list":
            raise InputError(f"{key} takes no list as its value; write {key} = [a, b] to try each")
        items = [format_value(item) for item in value]
        spelled = [item if _is_plain(key, item, "str") and "/" not in item else _in_quotes(key, item) for item in items]
        return f"{key}={'/'.join(spelled)}"
    text = format_value(value)
    return f"{key}={text if not isinstance(value, str) or _is_plain(key, text, type_name) else _in_quotes(key, text)}"


def _is_plain(key: str, text: str, type_name: str | None) -> bool:
    """Whether this text means itself without quotes, wherever in a spec it stands."""
    try:
        read = Spec.parse(f"piece:{key}={text}").options[key]
    except InputError:
        return False
    if type_name == "str":
        return read == text and not _RANGE.fullmatch(text)
    return read == text and (type_name is not None or isinstance(_guess(text), str))


def _in_quotes(key: str, text: str) -> str:
    if '"' in text or key == _FORMULA:
        raise InputError(f"{key} = {text[:60]!r} cannot be written in a spec: it needs quotes, and cannot take them")
    return f'"{text}"'


def value_type(parameter: inspect.Parameter) -> str | None:
    """What a spec's value becomes: "str", "bool", "int", "float", "Fraction" or "list". None if it is guessed."""
    wanted = _wanted(parameter)
    if (typing.get_origin(wanted) or wanted) in (list, tuple):
        return "list"
    return wanted.__name__ if isinstance(wanted, type) and wanted in _READERS else None


def read_value(text: str, type_name: str | None) -> Any:
    """An option's value, as the ``value_type`` of this name if it is one. A list stays text.

    >>> [read_value("3/2", name) for name in ("Fraction", "list", "float")], read_value("1e3", None)
    ([Fraction(3, 2), '3/2', '3/2'], 1000.0)
    """
    wanted = str if type_name == "list" else {kind.__name__: kind for kind in _READERS}.get(type_name or "", Any)
    try:
        return _convert(text, wanted, "", Spec("", {}))
    except InputError:
        return str(text)


def _wanted(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        # A default of 1 does not rule out 0.5, so only text and truth values are taken from the default.
        return type(parameter.default) if isinstance(parameter.default, str | bool) else Any
    if isinstance(parameter.annotation, str):  # one that cannot be resolved leaves them all as text
        return {kind.__name__: kind for kind in _READERS}.get(parameter.annotation.removesuffix(" | None"), Any)
    if typing.get_origin(parameter.annotation) in (typing.Union, types.UnionType):
        members = [member for member in typing.get_args(parameter.annotation) if member is not type(None)]
        return members[0] if len(members) == 1 else Any
    return parameter.annotation


def _convert(text: str, wanted: Any, key: str, spec: Spec) -> Any:
    origin, arguments = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
    if origin in (list, tuple):
        items = [text] if isinstance(text, Quoted) else [_unquoted(i.strip()) for i in split_outside_quotes("/", text)]
        return origin(_convert(item, (*arguments, Any)[0], key, spec) for item in items)
    if origin is typing.Literal:
        return _choose(text, arguments, f"{key} of {spec.name},")
    if not isinstance(wanted, type) or wanted not in _READERS:
        return str(text) if isinstance(text, Quoted) else _guess(text)
    read, expected = _READERS[wanted]
    try:
        return read(text)
    except _TooLong:
        raise
    except (ValueError, KeyError):
        raise InputError(f"in {str(spec)[:200]!r}, {key} must be {expected}, not {text[:60]!r}") from None


def _choose(text: str, choices: Collection[Any], what: str) -> Any:
    spelled = {format_value(choice).lower(): choice for choice in choices}
    if text.lower() not in spelled:
        raise unknown(what, text[:60], spelled)
    return spelled[text.lower()]


def whole_number(text: str) -> int:
    """Also reads ``1e6`` and ``1_000_000``."""
    try:
        number: int | Fraction = int(text)
    except ValueError:
        number = as_fraction(text)
    if number.denominator != 1:
        raise InputError(f"{text[:60]!r} is not a whole number")
    if abs(number) >= 10**MAX_DIGITS:
        raise _TooLong(f"{text[:60]!r} is past the limit of {MAX_DIGITS:,} digits")
    return number.numerator


def _finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _guess(text: str) -> Any:
    for read in (int, _finite_float, lambda word: {"true": True, "false": False}[word.lower()]):
        try:
            return read(text)
        except (ValueError, KeyError):
            continue
    return text


_READERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    str: (str, "text"),
    bool: (lambda text: _BOOLEANS[text.lower()], "true or false"),
    int: (whole_number, "a whole number"),
    float: (_finite_float, "a finite number"),
    Fraction: (as_fraction, "a number (in a list, / comes between numbers)"),
}
