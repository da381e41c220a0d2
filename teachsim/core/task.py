"""The task: a target function, its domain and its input distributions."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core import method
from teachsim.core.bit_vectors import check_order
from teachsim.core.claims import Claims
from teachsim.core.costly import CostlyHypothesis
from teachsim.core.enumeration import Enumeration
from teachsim.core.examples import Examples, History, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, Intractable, NoProofFile
from teachsim.core.hypothesis import Hypothesis, Predictor, outputs_of
from teachsim.core.learner import Domain, Learner
from teachsim.core.limited import LimitedVerifier
from teachsim.core.method import Method
from teachsim.core.pictures import Layout, Picture
from teachsim.core.sampling import Sampling
from teachsim.core.target import Target, in_domain
from teachsim.core.text_form import TEXT_HINT, TextForm
from teachsim.core.verifier import Verifier, is_ours

Sampler = Callable[[np.random.Generator], Inputs]


class Task(Target):
    """A target function, batch in and batch out. For functions of bits, use ``CubeTask``.

    A subclass needs ``label`` and ``sample``. With ``all_inputs`` too, hypotheses can be proved exact on it. It sets
    ``input_space`` and ``output_space`` to say what its inputs and labels are, and may write ``proof_methods``.
    """

    offers: frozenset[str] = frozenset()
    input_names: tuple[str, ...] | None = None
    tokens: tuple[str, ...] | None = None
    """Where an input is a row of token numbers, what each number stands for."""

    @cached_property
    def text_form(self) -> TextForm:
        """How the task is put to a language model. A subclass may set it."""
        return TextForm()

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """Which of the examples the hypothesis gets wrong. To give no answer is wrong, whatever the label."""
        if not isinstance(hypothesis, CostlyHypothesis):
            return super().mistakes(hypothesis, examples)
        wrong = hypothesis.unanswered(examples.inputs)
        wrong[~wrong] = super().mistakes(hypothesis, examples[~wrong])
        return wrong

    def proof_methods(self, hypothesis: Hypothesis) -> Iterable[Method]:
        """The methods that the verifier asks about a hypothesis, cheapest first.

        By default they are enumeration, if the task lists its inputs, and then a random search, which can only refute.
        """
        return Enumeration(self, hypothesis), Sampling(self, hypothesis)

    def errors(self, hypothesis: Hypothesis) -> Verifier:
        """The verifier's view of a hypothesis: its ``verdict()``, ``counterexamples(n, order, rng)`` and ``mass()``."""
        if isinstance(hypothesis, CostlyHypothesis):
            return errors_of(self, hypothesis)
        own = self.proof_methods(hypothesis)
        later: Callable[[], Iterable[Method]] = tuple
        if isinstance(own, Generator):  # the first method usually answers, and a trial makes many verifiers
            own, later = list(islice(own, 1)), partial(_after_the_first, self, hypothesis)
        registered = method.registered_for(self, hypothesis) if method.REGISTERED else ()
        return Verifier(self, hypothesis, [*registered, *own], later)

    def as_model(self, model: "Hypothesis | Task") -> Hypothesis:
        """A hypothesis or another task as a model of this one. Where that task has no label, the model is wrong."""
        if isinstance(model, Hypothesis):
            return model
        if model.tokens != self.tokens:
            raise InputError("the model and the task have different kinds of input, or different words")
        if model.n_inputs != self.n_inputs:
            raise InputError(f"the model has {model.n_inputs} inputs and the task {self.n_inputs}")
        check_order(self.input_space, model.input_space, "inputs")
        check_order(self.output_space, model.output_space, "outputs")

        def predict(inputs: Inputs) -> Labels:
            labels, left_open = outputs_of(model.label, inputs, model.output_space), ~in_domain(model, inputs)
            if left_open.any():
                labels[left_open] = self.output_space.unlike(self.examples(inputs[left_open]).labels)
            return labels

        return Predictor(predict, self.output_space)

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        """Raise ``Intractable`` if no method could find counterexamples in this order for such a learner."""
        has_methods = not (is_ours(self.proof_methods) and is_ours(self.errors)) or bool(method.REGISTERED)
        if not has_methods and "counterexamples" not in self.offers and self.all_inputs() is None:
            raise Intractable(f"the task cannot list its inputs, so it has no {order} counterexample")

    def error_distribution(self, hypothesis: Hypothesis, errors: Verifier, name: str) -> tuple[Fraction, Sampler]:
        """The exact chance that a draw from a distribution is an error, and a way to draw one that is."""
        raise Intractable("the errors of this hypothesis cannot be counted")

    def decisive_draws(
        self, learner: Learner, name: str, most: int, rng: np.random.Generator
    ) -> Iterator[tuple[int, Inputs]]:
        """Find the random draws that can move a margin-driven learner, without making the others.

        Args:
            learner: The learner, which is left as it is.
            name: The name of the distribution.
            most: How many draws to look ahead. Later ones may be given too.
            rng: The source of the draws.

        Returns:
            Pairs of a number of draws that change nothing, and the one input that comes after them.

        Raises:
            Intractable: If the task cannot do this.
        """
        raise Intractable("the task cannot draw inputs by their margin")

    def counting_cost(self, hypothesis: Hypothesis) -> int:
        """How many times more ``error_distribution`` costs for this hypothesis than for a small one."""
        return 1

    def sample_levels(self, chosen: NDArray[np.int64], rng: np.random.Generator) -> Inputs:
        """An independent input for each of ``chosen``, which holds at least one index into ``levels``."""
        levels, (used, counts) = self.levels, np.unique(chosen, return_counts=True)
        groups = [self.sample(int(count), rng, levels[level]) for level, count in zip(used, counts, strict=True)]
        return np.concatenate(list(map(self.as_inputs, groups)))[np.argsort(np.argsort(chosen, kind="stable"))]

    def teaching_set(self) -> Callable[[], Inputs]:
        """A function that gives a few inputs which determine the target. Raises ``InputError`` if there is none."""
        raise InputError("it has no teaching set, which needs one bit on the cube or a finite automaton")

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        """The ``claim`` and the ``evidence`` of a proof file, for a hypothesis that the verifier has proved exact."""
        raise NoProofFile(f"the task is a {type(self).__name__}, which has no form that the checker reads")

    def inseparability_proof(self, inputs: Inputs) -> dict[str, Any]:
        """The same for the claim that no halfspace is exact, from inputs on which none may be."""
        raise NoProofFile("unrealizable has a proof file only for halfspaces on bits")

    def replay_layout(self, rng: np.random.Generator) -> Layout | None:
        """How a replay arranges the inputs whose errors it colours. By default they are listed, or drawn at random."""
        return None

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> Iterable[Picture]:
        """What else a replay shows of a hypothesis. ``probe`` is a batch of one input: an error, if one is at hand."""
        return ()

    def error_measure(self) -> str | None:
        """What random errors and error masses mean, on a domain that has no uniform distribution."""
        return None

    def why_outside(self) -> str:
        """What an error says of an input that the domain does not contain."""
        return "is a don't-care, which has no label"

    def which_output(self) -> str | None:
        """Which output of how many the task is, if it was taken from a file with several."""
        return None

    def hints(self) -> Mapping[str, Any]:
        """Side information that a learner may ask for, as JSON values. What it takes is recorded."""
        return {}

    def new_history(self) -> History:
        return self.input_space.new_history(self.output_space)

    def describe(self) -> dict[str, Any]:
        """What ``teachsim inspect`` prints."""
        return {"inputs": self.input_space.size, "distributions": list(self.distributions)}


def _after_the_first(task: Task, hypothesis: Hypothesis) -> Iterable[Method]:
    """It starts over, since a verifier that held a running generator could not be copied."""
    return islice(task.proof_methods(hypothesis), 1, None)


def errors_of(task: Task, hypothesis: Hypothesis, max_queries: int | None = None) -> Verifier:
    """A task's verifier, or one that keeps to a limit on queries. One that a user wrote is checked as ours are."""
    if max_queries is None and isinstance(hypothesis, CostlyHypothesis):
        max_queries = hypothesis.max_queries
    if max_queries is not None:
        if is_ours(task.proof_methods):  # which refuses a hypothesis that does not fit the task
            next(iter(task.proof_methods(hypothesis)), None)
        return LimitedVerifier(task, hypothesis, max_queries)
    errors = task.errors(hypothesis)
    return errors if is_ours(task.errors) else Claims(task, hypothesis, errors)


def domain_of(task: Task) -> Domain:
    """All that a learner is told about a task."""
    return Domain(
        task.n_inputs,
        task.input_names,
        {**task.hints(), TEXT_HINT: task.text_form},
        task.new_history(),
        tokens=task.tokens,
        input_space=task.input_space,
        output_space=task.output_space,
    )
