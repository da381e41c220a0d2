"""Learning several outputs, or classes, with a separate one-bit learner and hypothesis for each bit of the output."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import OPEN, Bits
from teachsim.core.examples import Examples, Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import CompiledHypothesis, Hypothesis, as_hypothesis, predictions, scores_of
from teachsim.core.learner import Arrays, Domain, Fields, Learner, Unrealizable
from teachsim.core.numbers import as_count
from teachsim.core.spaces import BIT, BitCoded, Classes, Space

_KEPT_OFFERS = frozenset({"formula", "linear", "scores"})
"""The offers of a learner that stay true, for each output, when it is copied."""
_MOST_SAVED_OUTPUTS = 1 << 20
"""This limit keeps a damaged file from filling the memory."""


class PerOutput(CompiledHypothesis):
    """A hypothesis with a part for each bit of its output. Each part can be proved by the methods for one bit."""

    output_space: BitCoded
    _shares_nothing = True

    def __init__(self, parts: Sequence[Hypothesis], space: BitCoded) -> None:
        if len(parts) != len(space.bit_names):
            raise InputError(f"there are {len(parts)} hypotheses for {len(space.bit_names)} outputs")
        self.parts, self.output_space = tuple(parts), space
        self.n_inputs, self.input_space = parts[0].n_inputs, parts[0].input_space
        self.judged_by = next(filter(None, (part.judged_by for part in parts)), None)
        self.shows = frozenset.intersection(*(part.shows for part in parts))

    def predict(self, inputs: Inputs) -> Labels:
        return self.output_space.from_bits(np.stack([predictions(part, inputs) for part in self.parts], axis=1))

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        return np.hstack([scores_of(part, inputs) for part in self.parts])

    def same_as(self, other: Hypothesis) -> bool:
        if not isinstance(other, PerOutput) or other.output_space != self.output_space:
            return False
        return all(own.same_as(its) for own, its in zip(self.parts, other.parts, strict=True))

    def check_compiled(self, examples: Examples) -> None:
        for part, own in zip(self.parts, split_by_output(self.output_space, examples), strict=True):
            if isinstance(part, CompiledHypothesis):
                part.check_compiled(own)

    def to_json(self) -> dict[str, Any] | None:
        if None in (parts := [part.to_json() for part in self.parts]):
            return None
        if isinstance(space := self.output_space, Classes):
            return {"outputs": parts, "classes": list(space.values)}
        return {"outputs": parts, "names": list(getattr(space, "names", ()))}


def split_by_output(space: BitCoded, examples: Examples) -> list[Examples]:
    """Make a batch for each bit of the output, with that bit as the label and without the bit's don't-cares."""
    columns = space.to_bits(examples.labels).T
    return [Examples(examples.inputs[column != OPEN], column[column != OPEN]) for column in columns]


class CopyPerOutput(Learner):
    """A passive learner of one bit, copied once for each bit of the output. Every copy sees every example."""

    _inputs: Space | None = None

    def __init__(self, learner: Learner) -> None:
        self.template, self.copies = learner, list[Learner]()
        self.needs, self.offers = learner.needs, (learner.offers & _KEPT_OFFERS) | {"bits", "classes"}
        self.streaming, self.cheap, self.copyable = learner.streaming, learner.cheap, learner.copyable
        self.planned_samples = learner.planned_samples

    def check(self, domain: Domain) -> None:
        self.template.check(_of_one_bit(domain))

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        assert isinstance(domain.output_space, BitCoded)
        self.space, self._inputs = domain.output_space, domain.input_space
        self.copies = [deepcopy(self.template) for _ in self.space.bit_names]
        for copy, own_rng in zip(self.copies, rng.spawn(len(self.copies)), strict=True):
            copy.start(_of_one_bit(domain), own_rng)
        self.device = self.copies[0].device

    def update(self, examples: Examples) -> None:
        for place, own in enumerate(split_by_output(self.space, examples)):
            if len(own):
                self._ask(place, "update", own)

    def hypothesis(self) -> PerOutput:
        parts = [as_hypothesis(self._ask(place, "hypothesis"), BIT, self._inputs) for place in range(len(self.copies))]
        return PerOutput(parts, self.space)

    def count_harmless(self, examples: Examples) -> int:
        harmless = len(examples)
        for place, column in enumerate(self.space.to_bits(examples.labels).T):
            rows = np.flatnonzero(column[:harmless] != OPEN)
            count = (
                self._ask(place, "count_harmless", Examples(examples.inputs[rows], column[rows])) if len(rows) else 0
            )
            harmless = int(rows[count]) if count < len(rows) else harmless
        return harmless

    @property
    def domain(self) -> Domain | None:
        """What the copies were told about the task, if they keep it."""
        return getattr(self.copies[0], "domain", None) if self.copies else None

    def pack(self) -> tuple[Fields, Arrays]:
        """Return the fields of all copies, and their arrays under names that begin with the copy's number."""
        if not self.copies:
            raise InputError("the learner has not been started; run a trial with it first")
        packed = [copy.pack() for copy in self.copies]
        arrays = {f"{place}.{name}": array for place, (_, own) in enumerate(packed) for name, array in own.items()}
        return {"outputs": pack_outputs(self.space), "copies": [fields for fields, _ in packed]}, arrays

    @classmethod
    def unpack_with(cls, unpack: Callable[[Fields, Arrays], Learner], fields: Fields, arrays: Arrays) -> Self:
        """Undo ``pack``, given the ``unpack`` of the learner that was copied."""
        space = unpack_outputs(fields["outputs"])
        if len(fields["copies"]) != len(space.bit_names):
            raise InputError("it does not have one learner for each output")
        by_copy: list[Arrays] = [{} for _ in fields["copies"]]
        for name, array in arrays.items():
            place, _, own_name = name.partition(".")
            by_copy[int(place)][own_name] = array
        copies = list(map(unpack, fields["copies"], by_copy))
        learner = cls(copies[0])
        learner.space, learner.copies, learner.device = space, copies, copies[0].device
        return learner

    def _ask(self, place: int, action: str, *arguments: Examples) -> Any:
        """Call a method of one copy. If that raises ``Unrealizable``, add which output cannot be fitted."""
        try:
            return getattr(self.copies[place], action)(*arguments)
        except Unrealizable as proof:
            reason = f"for output {self.space.bit_names[place]}, {proof}"
            raise UnrealizableOutput(reason, proof.certificate, place) from None


class UnrealizableOutput(Unrealizable):
    """A proof about one bit of the output. The labels of its certificate are that bit."""

    def __init__(self, reason: str, certificate: Examples, place: int) -> None:
        super().__init__(reason, certificate)
        self.place = place


def pack_outputs(space: Space) -> Fields | None:
    """Return an output space as a saved learner holds it. One bit is None."""
    if space == BIT:
        return None
    if type(space) is Bits:
        return {"bits": space.size, "names": space.names}
    if type(space) is Classes:
        return {"classes": space.values}
    raise InputError(f"outputs that are bits or classes can be saved, but not those of a {type(space).__name__}")


def unpack_outputs(fields: Fields | None) -> BitCoded:
    """Undo ``pack_outputs``."""
    if fields is None:
        return BIT
    if "classes" in fields:
        return Classes(fields["classes"])
    size = as_count(fields["bits"], "the number of outputs", 1, _MOST_SAVED_OUTPUTS)
    return Bits(size, list(map(str, fields["names"])))


def _of_one_bit(domain: Domain) -> Domain:
    assert domain.input_space is not None
    return replace(domain, _history=domain.input_space.new_history(BIT), output_space=BIT)
