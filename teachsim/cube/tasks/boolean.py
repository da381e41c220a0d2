"""The classical classes of formulas. Each is drawn from the seed, or given with ``formula=`` and checked."""

import math
import operator
from collections.abc import Callable, Sequence

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.core.numbers import as_count
from teachsim.cube.functions.circuit import Circuit, Gate, input_wire
from teachsim.cube.functions.formula import Combined, Dnf, Formula, Term
from teachsim.cube.functions.spelling import join, spell_dnf, spell_parity
from teachsim.cube.tasks.task import CubeTask
from teachsim.cube.tasks.typed import as_dnf, as_term, default_names, is_horn, is_parity, read_typed

DEFAULT_INPUTS = 10
MAX_TERMS = 10_000
MAX_LITERALS = 1_000_000
CONSTRAINT_SHARE = 0.1
_RULE_ATTEMPTS = 20

Rule = tuple[frozenset[int], int | None]
"""A body, and a head or None for false."""


def conjunction(
    rng: np.random.Generator,
    d: int | None = None,
    k: int | None = None,
    monotone: bool = False,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """The AND of k literals, by default 3 random ones over 10 input bits. A literal is an input or its negation.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        k: The number of literals to draw.
        monotone: Whether negated inputs are ruled out.
        formula: A conjunction of your own, such as ``a & !b``, in place of a random one.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        form = "a conjunction of " + ("inputs, such as a & b" if monotone else "literals, such as a & !b")
        return _given(formula, inputs, d, lambda f: _is_term(as_term(f, f.output), monotone, 1), form, k=k)
    names = drawn_names(d, inputs)
    term = _draw_term(rng, len(names), size_option("k", k, 3, len(names)), monotone)
    return spelled_task(Dnf([term], len(names)), spell_dnf([term], names), names)


def disjunction(
    rng: np.random.Generator,
    d: int | None = None,
    k: int | None = None,
    monotone: bool = False,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """The OR of k literals, by default 3 random ones over 10 input bits. A literal is an input or its negation.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        k: The number of literals to draw.
        monotone: Whether negated inputs are ruled out.
        formula: A disjunction of your own, such as ``a | !b``, in place of a random one.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        form = "a disjunction of " + ("inputs, such as a | b" if monotone else "literals, such as a | !b")
        return _given(formula, inputs, d, lambda f: _is_term(as_term(f, f.output ^ 1), monotone, 0), form, k=k)
    names = drawn_names(d, inputs)
    terms = [(literal,) for literal in _draw_term(rng, len(names), size_option("k", k, 3, len(names)), monotone)]
    return spelled_task(Dnf(terms, len(names)), spell_dnf(terms, names), names)


def parity(
    rng: np.random.Generator,
    d: int | None = None,
    k: int | None = None,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """The XOR of k inputs, by default a random half of 10.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        k: The number of bits in the XOR. By default it is half of ``d``, rounded up.
        formula: A parity of your own, such as ``a ^ b ^ c``, in place of a random one.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        return _given(formula, inputs, d, is_parity, "a parity, such as a ^ b ^ c", k=k)
    d = len(names := drawn_names(d, inputs))
    indices = [index for index, _ in _draw_term(rng, d, size_option("k", k, (d + 1) // 2, d), monotone=True)]
    gate = Gate(tuple(map(input_wire, indices)), is_xor=True)
    return spelled_task(Circuit(d, [gate], 2 * (d + 1)), spell_parity(indices, names), names)


def monotone_dnf(
    rng: np.random.Generator,
    d: int | None = None,
    terms: int | None = None,
    k: int | None = None,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """An OR of terms that are each an AND of k inputs, by default 4 random terms of 3 over 10 input bits.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        terms: The number of different terms to draw.
        k: The number of bits in each term.
        formula: A monotone DNF of your own, such as ``(a & b) | c``, in place of a random one.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        form = "a monotone DNF, such as (a & b) | c"
        return _given(formula, inputs, d, _is_monotone_dnf, form, terms=terms, k=k)
    return _draw_dnf(rng, drawn_names(d, inputs), terms, k, monotone=True)


def dnf(
    rng: np.random.Generator,
    d: int | None = None,
    terms: int | None = None,
    k: int | None = None,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """An OR of terms that are each an AND of k literals, by default 4 random terms of 3 over 10 input bits.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        terms: The number of different terms to draw.
        k: The number of literals in each term. A literal is an input or its negation.
        formula: A DNF of your own, such as ``(a & !b) | c``, in place of a random one.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        form = "a DNF, such as (a & !b) | c"
        return _given(formula, inputs, d, lambda f: as_dnf(f) is not None, form, terms=terms, k=k)
    return _draw_dnf(rng, drawn_names(d, inputs), terms, k, monotone=False)


def horn(
    rng: np.random.Generator,
    d: int | None = None,
    rules: int | None = None,
    k: int | None = None,
    formula: str | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """A Horn formula, true where all its rules hold. By default it has 10 random rules over 10 input bits.

    A rule such as ``a & b -> c`` has a body and a head. Each size of body is three times as likely as the next smaller,
    since short bodies soon leave few positive inputs. One rule in ten is a constraint, with false for its head. A rule
    that follows from earlier ones is drawn again, up to 20 times.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``formula``, or else 10.
        rules: The number of rules to draw, by default ``d``.
        k: The most inputs in a rule's body, 3 by default.
        formula: Rules of your own, such as ``(a & b -> c) & (c & d -> 0)``, in place of random ones.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``formula`` and no
            ``d``, its names in order of first appearance.
    """
    if formula is not None:
        form = "a set of Horn rules, such as (a & b -> c) & (c & d -> 0)"
        return _given(formula, inputs, d, is_horn, form, rules=rules, k=k)
    d = len(names := drawn_names(d, inputs))
    k = size_option("k", k, 3, d, least=1)
    base = _RuleBase(d)
    for _ in range(_count("rules", rules, d, MAX_TERMS, k)):
        for _ in range(_RULE_ATTEMPTS):
            if not base.implies(rule := _draw_rule(rng, d, k)):
                break
        base.add(rule)
    broken, texts = [], []
    for body, head in base.rules:
        term = tuple((index, 1) for index in sorted(body))
        broken.append(term if head is None else (*term, (head, 0)))
        texts.append(f"{spell_dnf([term], names)} -> {spell_dnf([] if head is None else [((head, 1),)], names)}")
    return spelled_task(Combined(operator.invert, Dnf(broken, d)), join(texts, "&"), names)


def _draw_rule(rng: np.random.Generator, d: int, k: int) -> Rule:
    k = max(min(k, d - 1), 1)  # leave an input for the head
    size = k - (int(rng.geometric(2 / 3)) - 1) % k
    chosen = rng.choice(d, min(size + 1, d), replace=False).tolist()
    is_constraint = rng.random() < CONSTRAINT_SHARE or size == d
    return frozenset(chosen[:size]), None if is_constraint else chosen[size]


class _RuleBase:
    def __init__(self, d: int) -> None:
        self.rules: list[Rule] = []
        self._reading: list[list[Rule]] = [[] for _ in range(d)]

    def add(self, rule: Rule) -> None:
        self.rules.append(rule)
        for index in rule[0]:
            self._reading[index].append(rule)

    def implies(self, rule: Rule) -> bool:
        """Whether the rule follows from those so far, which forward chaining from its body decides."""
        known, fresh = set(rule[0]), list(rule[0])
        for index in fresh:
            for body, head in self._reading[index]:
                if head not in known and body <= known:
                    if head is None or head == rule[1]:
                        return True
                    known.add(head)
                    fresh.append(head)
        return False


def _draw_term(rng: np.random.Generator, d: int, k: int, monotone: bool) -> Term:
    indices = np.sort(rng.choice(d, k, replace=False)).tolist()
    return tuple(zip(indices, [1] * k if monotone else rng.integers(0, 2, k).tolist(), strict=True))


def _draw_dnf(rng: np.random.Generator, names: list[str], terms: int | None, k: int | None, monotone: bool) -> CubeTask:
    d = len(names)
    k = size_option("k", k, 3, d)
    different = math.comb(d, k) << (0 if monotone else k)
    if terms is not None and terms > different:
        raise InputError(f"terms is {terms:,}, but d={d} and k={k} allow only {different:,} different ones")
    count = _count("terms", terms, 4, min(different, MAX_TERMS), k)
    drawn: dict[Term, None] = {}
    while len(drawn) < count:
        drawn[_draw_term(rng, d, k, monotone)] = None
    return spelled_task(Dnf(drawn, d), spell_dnf(drawn, names), names)


def _count(option: str, given: int | None, default: int, most: int, k: int) -> int:
    count = size_option(option, given, default, most)
    if count * k > MAX_LITERALS:
        raise InputError(f"{option} times k is {count * k:,}, and the limit is {MAX_LITERALS:,}")
    return count


def size_option(option: str, given: int | None, default: int, most: int, least: int = 0) -> int:
    """Check a given size, or else take the default, lowered to ``most`` where the task is too small for it."""
    return min(default, most) if given is None else as_count(given, option, least, most)


def drawn_names(d: int | None, inputs: list[str] | None) -> list[str]:
    if inputs is None:
        return default_names(DEFAULT_INPUTS if d is None else d)
    return list(read_typed("0", inputs, d).names)


def spelled_task(target: Formula, text: str, names: Sequence[str]) -> CubeTask:
    task = CubeTask(target, input_names=names)
    task.details = {"formula": text}
    return task


def _given(
    text: str, inputs: list[str] | None, d: int | None, fits: Callable[[Circuit], bool], form: str, **sizes: int | None
) -> CubeTask:
    for option, value in sizes.items():
        if value is not None:
            raise InputError(f"{option} is for drawing a target, so it cannot go with formula")
    formula = read_typed(text, inputs, d)
    if not fits(formula):
        raise InputError(f"the formula is not written as {form}; the task 'formula' takes any")
    return spelled_task(formula, text, formula.names)


def _is_term(term: Term | None, monotone: bool, sign: int) -> bool:
    return term is not None and not (monotone and any(value != sign for _, value in term))


def _is_monotone_dnf(circuit: Circuit) -> bool:
    terms = as_dnf(circuit)
    return terms is not None and all(value for term in terms for _, value in term)
