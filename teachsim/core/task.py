"""The task: a target function, its domain and its input distributions."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core import method
from teachsim.core.authorship import is_ours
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
from teachsim.core.verifier import Verifier

Sampler = Callable[[np.random.Generator], Inputs]


class Task(Target):
    """A function to be learned, called the target, with its domain and its distributions of random inputs.

    Subclass ``Task`` for a new kind of input. For functions of bits use ``CubeTask``, and for functions of words use
    ``teachsim.sequences.WordTask``.

    A subclass must write ``label`` and ``sample``. A hypothesis can be proved exact only if the subclass also writes
    ``all_inputs`` or ``proof_methods``. It may set ``input_space`` and ``output_space`` to say what its inputs and
    labels are.

    Attributes:
        distributions: The names of the distributions that ``sample`` can draw from. The first is the default.
        output_space: The ``Space`` of the labels. By default a label is one bit.
        n_inputs: The number of bits in an input, if inputs are bit vectors.
        input_names: The name of each of those bits, if they have names.
        tokens: If an input is a row of token numbers, the text that each number stands for.
        offers: Words for what the task provides, such as ``"cube"``. A trial is refused if its learner or teacher needs
            a word that no piece offers.

    Examples:
        >>> import numpy as np
        >>> import teachsim
        >>> class Odd(teachsim.Task):
        ...     def label(self, inputs):
        ...         return inputs % 2
        ...     def sample(self, n, rng, distribution):
        ...         return rng.integers(0, 10, n)
        ...     def all_inputs(self):
        ...         yield np.arange(10)
        >>> teachsim.verify(Odd(), lambda inputs: np.isin(inputs, [1, 3, 5, 7])).counterexample
        '9'
    """

    offers: frozenset[str] = frozenset()
    input_names: tuple[str, ...] | None = None
    tokens: tuple[str, ...] | None = None

    @cached_property
    def text_form(self) -> TextForm:
        """The ``TextForm`` that puts the task into words for a language model. A subclass may set it."""
        return TextForm()

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """Tell which examples a hypothesis gets wrong. A language model that gives no answer is wrong.

        Args:
            hypothesis: The hypothesis to test.
            examples: Inputs with their true labels.

        Returns:
            One boolean for each example, which is true where the hypothesis is wrong.
        """
        if not isinstance(hypothesis, CostlyHypothesis):
            return super().mistakes(hypothesis, examples)
        wrong = hypothesis.unanswered(examples.inputs)
        wrong[~wrong] = super().mistakes(hypothesis, examples[~wrong])
        return wrong

    def proof_methods(self, hypothesis: Hypothesis) -> Iterable[Method]:
        """List the ways in which the verifier may prove or refute a hypothesis.

        Args:
            hypothesis: The hypothesis to be verified.

        Returns:
            ``Method`` objects in the order in which to try them, so the cheapest should come first. The default is
            enumeration, which needs ``all_inputs``, and then a random search, which can only refute.
        """
        return Enumeration(self, hypothesis), Sampling(self, hypothesis)

    def errors(self, hypothesis: Hypothesis) -> Verifier:
        """Make a verifier, which finds or counts the errors of one hypothesis on demand.

        Args:
            hypothesis: The hypothesis to be verified.

        Returns:
            An object with three methods. ``verdict()`` gives a ``Verdict``. ``counterexamples(n, order, rng)`` gives up
            to ``n`` errors, as ``View.counterexamples`` does. ``mass()`` gives the exact share of the domain on which
            the hypothesis is wrong.
        """
        if isinstance(hypothesis, CostlyHypothesis):
            return errors_of(self, hypothesis)
        own = self.proof_methods(hypothesis)
        later: Callable[[], Iterable[Method]] = tuple
        if isinstance(own, Generator):  # the first method usually answers, and a trial makes many verifiers
            own, later = list(islice(own, 1)), partial(_after_the_first, self, hypothesis)
        registered = method.registered_for(self, hypothesis) if method.REGISTERED else ()
        return Verifier(self, hypothesis, [*registered, *own], later)

    def as_model(self, model: "Hypothesis | Task") -> Hypothesis:
        """Turn a hypothesis, or another task's target, into a hypothesis that can be verified against this task.

        Another task gives no label outside its own domain, so it counts as wrong there.
        """
        if isinstance(model, Hypothesis):
            return model
        if model.tokens != self.tokens:
            raise InputError("the model and the task have different kinds of input, or different words")
        if model.n_inputs != self.n_inputs:
            raise InputError(f"the model has {model.n_inputs} input bits and the task {self.n_inputs}")
        check_order(self.input_space, model.input_space, "inputs")
        check_order(self.output_space, model.output_space, "outputs")

        def predict(inputs: Inputs) -> Labels:
            labels, left_open = outputs_of(model.label, inputs, model.output_space), ~in_domain(model, inputs)
            if left_open.any():
                labels[left_open] = self.output_space.unlike(self.examples(inputs[left_open]).labels)
            return labels

        return Predictor(predict, self.output_space)

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        """Raise ``Intractable`` if no method could find counterexamples in this order for this kind of learner."""
        has_methods = not (is_ours(self.proof_methods) and is_ours(self.errors)) or bool(method.REGISTERED)
        if not has_methods and "counterexamples" not in self.offers and self.all_inputs() is None:
            raise Intractable(f"the task cannot list its inputs, so it has no {order} counterexample")

    def error_distribution(self, hypothesis: Hypothesis, errors: Verifier, name: str) -> tuple[Fraction, Sampler]:
        """Return the exact chance that a draw from the named distribution is an error, and a sampler of such errors."""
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
        """Estimate the cost of ``error_distribution`` for this hypothesis, as a multiple of that for a small one."""
        return 1

    def sample_levels(self, chosen: NDArray[np.int64], rng: np.random.Generator) -> Inputs:
        """Draw one input from each level in ``chosen``, a non-empty array of indices into ``levels``."""
        levels, (used, counts) = self.levels, np.unique(chosen, return_counts=True)
        groups = [self.sample(int(count), rng, levels[level]) for level, count in zip(used, counts, strict=True)]
        return np.concatenate(list(map(self.as_inputs, groups)))[np.argsort(np.argsort(chosen, kind="stable"))]

    def teaching_set(self) -> Callable[[], Inputs]:
        """Return a function that gives a few inputs which determine the target. Raises ``InputError`` if none can."""
        raise InputError("it has no teaching set, which needs one bit on the cube or a finite automaton")

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        """Return the ``claim`` and ``evidence`` of a proof file, for a hypothesis that has been proved exact."""
        raise NoProofFile(f"the task is a {type(self).__name__}, which has no form that the checker reads")

    def inseparability_proof(self, inputs: Inputs) -> dict[str, Any]:
        """Return the ``claim`` and ``evidence`` that no halfspace is exact, from inputs that no halfspace fits."""
        raise NoProofFile("unrealizable has a proof file only for halfspaces on bits")

    def replay_layout(self, rng: np.random.Generator) -> Layout | None:
        """Arrange the inputs in a replay's map of errors. With None, they are listed or drawn at random."""
        return None

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> Iterable[Picture]:
        """Draw a hypothesis for a replay. ``probe`` is a batch of one input, which is an error if one is known."""
        return ()

    def error_measure(self) -> str | None:
        """Say in words how errors are weighted, if the domain has no uniform distribution to weight them by."""
        return None

    def why_outside(self) -> str:
        """Finish the message "the input ..." for an input that is outside the domain."""
        return "is a don't-care, which has no label"

    def which_output(self) -> str | None:
        """If the task is one output of a file with several, say which, as in ``"0 (sum) of 2"``."""
        return None

    def hints(self) -> Mapping[str, Any]:
        """Offer side information, which a learner can take with ``Domain.hint``.

        Returns:
            A JSON value for each name of a hint. The trial's record lists the hints that the learner took.
        """
        return {}

    def new_history(self) -> History:
        """Return an empty store for this task's examples, which has ``append(examples)`` and ``examples()``."""
        return self.input_space.new_history(self.output_space)

    def describe(self) -> dict[str, Any]:
        """Return the facts that ``teachsim inspect`` prints about the task, as a dictionary."""
        return {"inputs": self.input_space.size, "distributions": list(self.distributions)}


def _after_the_first(task: Task, hypothesis: Hypothesis) -> Iterable[Method]:
    """Call ``proof_methods`` again and skip the first. A verifier that kept the generator could not be copied."""
    return islice(task.proof_methods(hypothesis), 1, None)


def errors_of(task: Task, hypothesis: Hypothesis, max_queries: int | None = None) -> Verifier:
    """Return the task's verifier, or one that keeps to a limit on queries. A user's verifier is wrapped in checks."""
    if max_queries is None and isinstance(hypothesis, CostlyHypothesis):
        max_queries = hypothesis.max_queries
    if max_queries is not None:
        if is_ours(task.proof_methods):  # which refuses a hypothesis that does not fit the task
            next(iter(task.proof_methods(hypothesis)), None)
        return LimitedVerifier(task, hypothesis, max_queries)
    errors = task.errors(hypothesis)
    return errors if is_ours(task.errors) else Claims(task, hypothesis, errors)


def domain_of(task: Task) -> Domain:
    """Collect all that a learner is told about a task."""
    return Domain(
        task.n_inputs,
        task.input_names,
        {**task.hints(), TEXT_HINT: task.text_form},
        task.new_history(),
        tokens=task.tokens,
        input_space=task.input_space,
        output_space=task.output_space,
    )
