"""Tasks on the hypercube."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from oxidd.bdd import BDDFunction

from teachsim.core.authorship import is_ours
from teachsim.core.bit_vectors import check_order
from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.hypothesis import Hypothesis, NamedInputs, as_hypothesis, predictions
from teachsim.core.learner import Learner
from teachsim.core.method import REGISTERED, Method
from teachsim.core.names import Names, check_positions, checked_names
from teachsim.core.pictures import Picture
from teachsim.core.spaces import BIT, Space
from teachsim.core.task import Sampler, Task
from teachsim.core.verifier import Verifier
from teachsim.cube.distributions.distribution import Distribution, sample_product
from teachsim.cube.distributions.levels import MOST_LISTED_INPUTS, ListedLevels, bands, given_levels
from teachsim.cube.distributions.naming import DISTRIBUTIONS, named_distribution, product_odds, support_diagram
from teachsim.cube.evidence import proof_files
from teachsim.cube.functions.bits import check_input_count, random_bits
from teachsim.cube.functions.diagram import DONT_CARE, OFF, ON
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.halfspace_diagram import heaviest_first
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.max_margin.active_set import check_dimension
from teachsim.cube.max_margin.arrivals import Region, decisive_draws
from teachsim.cube.max_margin.boundary import boundary
from teachsim.cube.pictures import structure_of
from teachsim.cube.proofs.methods import check_reach, methods_for
from teachsim.cube.proofs.paths import both_classes
from teachsim.cube.proofs.shortest_paths import RoundedPaths
from teachsim.cube.proofs.structure import Structure
from teachsim.cube.tasks.base import BitInputs
from teachsim.cube.tasks.matching import as_given, leaves_open, places_by_name, rewired, wrong_where_open

_MAX_REJECTED = 1 << 24


def weight_names(hypothesis: object) -> Names | None:
    """The names of the inputs that a model's weights carried, if any."""
    return hypothesis.names if isinstance(hypothesis, Linear | ReluNetwork) else None


class CubeTask(BitInputs):
    """A task whose target is a Boolean function of ``n_inputs`` bits.

    A batch of inputs is an array of 0 and 1, with a row for each input.

    Args:
        target: The function to learn: a ``Linear``, a ``Formula``, or any function from a batch to its labels.
        n_inputs: The number of bits. It may be left out if ``target`` or ``domain`` knows it, as a ``Linear`` does.
        domain: A function like ``target``, which is 1 on the inputs that count and 0 on the don't-cares. By default all
            inputs count.
        order: The inputs' numbers, in the order in which decision diagrams should test them. A good order keeps the
            diagrams small. The default is the heaviest weight first for a ``Linear``, and otherwise 0, 1 and so on.
        input_names: A name for each input. By default they are the names on the target's weights, or else x0, x1 and so
            on.
        levels: A dict from the name of each level, easiest first, to a function that is 1 on that level's inputs. By
            default the levels are bands of distance from the decision boundary.

    Examples:
        >>> import teachsim
        >>> task = CubeTask(lambda x: x[:, 0] & x[:, 2], n_inputs=3)
        >>> task.describe()["positives"]
        2
        >>> teachsim.run(task, "perceptron", "first-counterexample").outcome
        'exact'
    """

    is_empty = False
    """Whether every input is known to be a don't-care, as one output of a file may be."""

    def __init_subclass__(cls) -> None:
        if {"label", "contains"} & set(vars(cls)):
            raise TypeError("a CubeTask is proved against its target and domain; pass those instead of overriding")

    def __init__(
        self,
        target: object,
        n_inputs: int | None = None,
        *,
        domain: object | None = None,
        order: Sequence[int] | None = None,
        input_names: Sequence[str] | None = None,
        levels: Mapping[str, object] | None = None,
    ) -> None:
        function = as_hypothesis(target)
        cares = None if domain is None else as_hypothesis(domain)
        sizes = {n_inputs, function.n_inputs, cares.n_inputs if cares else None} - {None}
        if len(sizes) != 1:
            raise InputError(f"a task needs one value of n_inputs, but has {sorted(map(str, sizes)) or 'none'}")
        self.n_inputs = int(sizes.pop() or 0)
        check_input_count(self.n_inputs)
        self.input_names = checked_names(weight_names(function) if input_names is None else input_names, self.n_inputs)
        if order is None:
            order = heaviest_first(function) if isinstance(function, Linear) else range(self.n_inputs)
        if sorted(order) != list(range(self.n_inputs)):
            raise InputError(f"order must list each input from 0 to {self.n_inputs - 1} once")
        self.structure = Structure(self.n_inputs, function, cares, [int(index) for index in order])
        self._regions = {name: as_hypothesis(region) for name, region in (levels or {}).items()}
        for part in (function, cares, *self._regions.values()):
            check_positions(weight_names(part), self.input_names, "the weights")
        if taken := [name for name in self._regions if name.partition(":")[0] in DISTRIBUTIONS or ":" in name]:
            raise InputError(f"{taken[0]!r} cannot name a level: it has a colon, or is a distribution's name")
        self.keeps_bands = False
        """Whether the bands come before the given levels."""
        self.symmetry: str | None = None
        """``"halves"`` or ``"all"``, where weights tied in that way can express the target. It is a hint."""
        self.details: dict[str, Any] = {}
        """Further facts for ``describe``, such as the file that the task came from."""

    def label(self, inputs: Inputs) -> Labels:
        inputs = self._as_array(inputs)
        labels = predictions(self.structure.target, inputs)
        return labels if self.structure.domain is None else labels & self.contains(inputs)

    def contains(self, inputs: Inputs) -> Mask:
        if self.structure.domain is None:
            return super().contains(inputs)
        inputs = self._as_array(inputs)
        return predictions(self.structure.domain, inputs).view(np.bool_)

    def sample(self, n: int, rng: np.random.Generator, distribution: str = "uniform") -> Inputs:
        if distribution == "support":
            return self.structure.derived("support", lambda: support_diagram(self.structure).paths_to(ON)).sample(
                n, rng
            )
        if distribution.startswith("product:") and self.structure.domain is None:  # which needs no diagram
            return sample_product(product_odds(distribution, self.n_inputs), n, rng)
        if distribution != "uniform":
            return self.distribution(distribution).sample(n, rng)
        if self.structure.domain is None:
            return random_bits(n, self.n_inputs, rng)
        try:
            domain = self.structure.derived("domain", lambda: self.structure.diagram().paths_to(OFF, ON))
        except Intractable:
            return self._sample_by_rejection(n, rng)
        if domain.size == 0:
            raise InputError("every input of the task is a don't-care")
        return domain.sample(n, rng)

    def distribution(self, name: str) -> Distribution:
        """A distribution that ``sample`` takes, in the form in which events are counted exactly."""
        return self.structure.derived(
            f"distribution {name}", lambda: named_distribution(self.structure, self._levels, name)
        )

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self._levels())

    def _levels(self) -> dict[str, BDDFunction]:
        def build() -> dict[str, BDDFunction]:
            own = given_levels(self.structure, self._regions)
            return bands(self.structure) | own if self.keeps_bands or not own else own

        return self.structure.derived("levels", build)

    def error_distribution(self, hypothesis: Hypothesis, errors: Verifier, name: str) -> tuple[Fraction, Sampler]:
        if not isinstance(hypothesis, Linear | Formula) or not is_ours(self.sample):
            return super().error_distribution(hypothesis, errors, name)
        if name == "uniform":
            # The method that has counted the errors draws one at no further cost.
            if any(isinstance(method, RoundedPaths) for method in errors.methods):
                errors = Verifier(self, hypothesis, [m for m in errors.methods if not isinstance(m, RoundedPaths)])
            return errors.mass(), lambda rng: errors.counterexamples(1, "random", rng)
        (space, target, _), whole = self.structure.bdds(), self.distribution(name)
        predicted = space.build(hypothesis)
        wrong = space.attempt(lambda: predicted ^ target)
        return whole.probability(wrong), lambda rng: whole.given(wrong).sample(1, rng)

    def decisive_draws(
        self, learner: Learner, name: str, most: int, rng: np.random.Generator
    ) -> Iterator[tuple[int, Inputs]]:
        if not is_ours(self.sample):
            raise Intractable("the task draws its inputs in a way of its own")
        return decisive_draws(self, name, self._regions_of(name), learner, most, rng)

    def _regions_of(self, name: str) -> list[Region]:
        if name == "uniform":  # which needs no further diagram
            return [Region(Fraction(1, self.count_inputs()), self.structure.class_paths())]
        (space, target, _), whole = self.structure.bdds(), self.distribution(name)
        return [
            Region(share / part.weight, both_classes(space.layered(target, part.region)), part.odds)
            for share, part in zip(whole.shares, whole.parts, strict=True)
        ]

    def _sample_by_rejection(self, n: int, rng: np.random.Generator) -> Inputs:
        kept, missing, rejected = [np.empty((0, self.n_inputs), np.int8)], n, 0
        while missing > 0:
            inputs = random_bits(max(missing, 4096), self.n_inputs, rng)
            kept.append(inputs[self.contains(inputs)][:missing])
            missing -= len(kept[-1])
            rejected = 0 if len(kept[-1]) else rejected + len(inputs)
            if rejected > _MAX_REJECTED:
                raise Intractable("the domain has no diagram, and is too sparse to find by chance")
        return np.concatenate(kept)

    def sample_levels(self, chosen: NDArray[np.int64], rng: np.random.Generator) -> Inputs:
        if type(self) is not CubeTask or self.n_inputs > MOST_LISTED_INPUTS:  # a subclass may sample in its own way
            return super().sample_levels(chosen, rng)
        space = self.structure.bdds()[0]
        return self.structure.derived("listed levels", lambda: ListedLevels(space, self._levels())).draw(chosen, rng)

    def proof_methods(self, hypothesis: Hypothesis) -> Iterable[Method]:
        self.check_fit(hypothesis)
        return methods_for(self, self.structure, hypothesis)

    def check_fit(self, hypothesis: Hypothesis) -> None:
        """Refuse a hypothesis with another number of inputs, or with the task's names in other places."""
        self.check_size(hypothesis.n_inputs)
        check_order(self.input_space, hypothesis.input_space, "inputs")
        if names := weight_names(hypothesis):
            check_positions(names, self.input_names, "the weights")

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        if not REGISTERED:
            check_reach(self.structure, order, learner_offers)

    def teaching_set(self) -> Callable[[], Inputs]:
        """The examples that fix the max-margin solution, or that prove that there is none."""
        check_dimension(self.n_inputs)
        self.structure.diagram()
        return lambda: boundary(self.structure).examples.inputs

    def counting_cost(self, hypothesis: Hypothesis) -> int:
        """Counting a halfspace's errors takes about 2^(d/2) steps."""
        return 1 << max(0, self.n_inputs // 2 - 10) if isinstance(hypothesis, Linear) else 1

    def count_inputs(self) -> int:
        return self.structure.domain_size()

    def covered_inputs(self) -> str:
        return f"every input of {self.n_inputs} bits" + (" but the don't-cares" if self.structure.domain else "")

    def as_model(self, model: Hypothesis | Task) -> Hypothesis:
        """Inputs are matched by name if all the model's names are the task's, and otherwise by position."""
        if isinstance(model.output_space, Space) and model.output_space != BIT:  # a user's attribute may have this name
            raise self._other_outputs(model.output_space)
        if isinstance(model, NamedInputs) and model.names is not None:
            return self._matched(model.names, model)[0]
        if not isinstance(model, CubeTask):
            return super().as_model(model)
        target, domain = self._matched(model.input_names, model.structure.target, model.structure.domain)
        return target if domain is None else wrong_where_open(target, domain, self.structure.target)

    def _matched(
        self, names: Names, target: Hypothesis, domain: Hypothesis | None = None
    ) -> tuple[Hypothesis, Hypothesis | None]:
        if (places := places_by_name(names, target, self.input_names, self.structure.target)) is None:
            self.check_size(len(names), "model")
            return target, domain
        return rewired(target, places, self.n_inputs), domain and rewired(domain, places, self.n_inputs)

    def in_order_of(self, other: "CubeTask") -> "CubeTask":
        """This task with its inputs rearranged into the other task's order. They are matched as a model's are."""
        target, domain = other._matched(self.input_names, self.structure.target, self.structure.domain)
        return self if target is self.structure.target else CubeTask(target, other.n_inputs, domain=domain)

    def explain_error(self, hypothesis: Hypothesis, error: Examples) -> tuple[str | None, None]:
        return "the model leaves this input open" if leaves_open(hypothesis, error.inputs) else None, None

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        return proof_files.exactness([self.as_output()], [as_given(hypothesis)], self.input_names)

    def inseparability_proof(self, inputs: Inputs) -> dict[str, Any]:
        return proof_files.inseparability([(self.as_output(), self.examples(inputs))], self.input_names)

    def as_output(self) -> proof_files.Output:
        """This task as one output of a proof file's claim."""
        structure = self.structure
        return proof_files.Output(structure.target, structure.domain, structure.order, self.which_output())

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> Iterable[Picture]:
        return structure_of(hypothesis, self.input_names, self.structure.target)

    def which_output(self) -> str | None:
        if self.details.get("outputs", 1) == 1:
            return None
        name = self.details["output_name"]
        return f"{self.details['output']}{f' ({name})' if name else ''} of {self.details['outputs']}"

    def hints(self) -> Mapping[str, Any]:
        return {"order": list(self.structure.order), **({"symmetry": self.symmetry} if self.symmetry else {})}

    def known_counts(self) -> Sequence[int | None]:
        """The numbers of negatives, positives and don't-cares. A number that is out of reach is None."""
        try:
            return self.structure.counts()
        except Intractable:
            return None, None, 0 if self.structure.domain is None else None

    def describe(self) -> dict[str, Any]:
        counts, nodes = self.known_counts(), None
        with suppress(Intractable):
            nodes = self.structure.diagram().n_nodes
        return {
            "inputs": self.n_inputs,
            "positives": counts[ON],
            "negatives": counts[OFF],
            "dont_cares": counts[DONT_CARE],
            "diagram_nodes": nodes,
            "input_names": list(self.input_names),
            **self.details,
        }
