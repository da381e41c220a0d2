"""Tasks on words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from teachsim.core.authorship import is_ours
from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, NoProofFile
from teachsim.core.hypothesis import Hypothesis, without_source_form
from teachsim.core.method import Method
from teachsim.core.numbers import as_count
from teachsim.core.pictures import Layout, Picture
from teachsim.core.spaces import Space
from teachsim.core.task import Task
from teachsim.sequences.automaton import Automaton, FiniteState
from teachsim.sequences.distributions import DEFAULT, MAX_LENGTH, WordDistributions
from teachsim.sequences.domain import MAX_COUNTED_LENGTH, WordDomain
from teachsim.sequences.mutations import mutated, pumped, simpler
from teachsim.sequences.pictures import automaton_in, rows_by_length
from teachsim.sequences.proofs import evidence
from teachsim.sequences.proofs.enumeration import WordEnumeration
from teachsim.sequences.proofs.product import ProductSearch
from teachsim.sequences.proofs.search import WordSearch
from teachsim.sequences.separation import characteristic_sample
from teachsim.sequences.sign_rnn import SignRnn
from teachsim.sequences.tasks.as_model import TaskAsModel, check_output_form, differ, fitted
from teachsim.sequences.tasks.python import WordFunction
from teachsim.sequences.words import Words, as_batch

_DESCRIBED_LENGTHS = 7


@dataclass(frozen=True, eq=False)
class TracedWords(Examples):
    """Words and labels. Each trace is a tuple with the name of the target's state after each symbol."""

    traces: Inputs


class WordTask(Task):
    """A task whose target is a function of words, on every length or up to ``max_length``.

    Args:
        target: An ``Automaton``, or a Python function of one word. The function gets a string if ``alphabet`` is a
            string, and otherwise a tuple of the alphabet's own items. It returns a bit, a class or a tuple of outputs.
        alphabet: The symbols that words are made of. A function needs them, and an automaton has its own.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the target passes through. This needs an automaton.
        outputs: The space of a function's outputs, such as ``Classes(5)``. By default it is inferred from the
            function's values on some words.
        domain: A DFA that accepts the well-formed words. All other words are don't-cares, and the target function is
            never called on them.

    Attributes:
        machine: The target if it is an automaton, and otherwise None.
        max_length: The length of the longest word in the domain, or None if there is no limit.

    Examples:
        >>> import teachsim
        >>> balanced = WordTask(lambda word: word.count("(") == word.count(")"), "()", max_length=6)
        >>> teachsim.run(balanced, "l-star", "first-counterexample").outcome
        'exact'
    """

    offers = frozenset({"sequences", "levels"})
    input_space: Words

    def __init_subclass__(cls) -> None:
        if {"label", "contains"} & set(vars(cls)) and not is_ours(cls):
            raise TypeError("a WordTask is proved against its target; pass that instead of overriding")

    def __init__(
        self,
        target: Any,
        alphabet: Iterable[Any] | None = None,
        *,
        max_length: int | None = None,
        trace: bool = False,
        outputs: Space | None = None,
        domain: Automaton | None = None,
    ) -> None:
        if max_length is not None:  # an automaton's errors are counted at every length up to it
            most = MAX_COUNTED_LENGTH if isinstance(target, Automaton) else MAX_LENGTH
            max_length = as_count(max_length, "max_length", 0, most)
        self.target: Automaton | WordFunction
        if isinstance(target, Automaton):
            if outputs is not None:
                raise InputError("outputs is for a function, since an automaton brings its own")
            self.target = target if alphabet is None else target.over(Words(alphabet).alphabet)
            self.domain = WordDomain(self.target.alphabet, max_length, domain)
        elif alphabet is None or not callable(target):
            raise InputError("a WordTask takes an Automaton, or a function of a word and its alphabet")
        else:
            items = list(alphabet) if isinstance(alphabet, Iterator) else alphabet
            self.domain = WordDomain(Words(items).alphabet, max_length, domain)
            self.target = WordFunction(target, items, outputs, self.domain)
        self.max_length = self.domain.longest
        self.machine = self.target if isinstance(self.target, Automaton) else None
        """The target, if it is an automaton."""
        if trace and self.machine is None:
            raise InputError("a trace holds an automaton's states, and this target is a function")
        self.trace, self.input_space, self.output_space = trace, self.target.input_space, self.target.output_space
        self._distributions = WordDistributions(self.domain, self.machine)
        self.distributions = self._distributions.names
        self.offers = self.offers | {word for word, holds in (("regular", self.machine), ("traces", trace)) if holds}
        self.details: dict[str, Any] = {}
        """Further facts for ``describe``, such as the file that the task came from."""

    def label(self, inputs: Inputs) -> Labels:
        return self.target.predict(inputs)

    def examples(self, inputs: Inputs) -> Examples:
        labels = self.label(inputs := self.as_inputs(inputs))
        if not (self.trace and self.machine):
            return Examples(inputs, labels)
        names, along = self.machine.state_names, self.machine.states_along
        return TracedWords(inputs, labels, as_batch(tuple(names[state] for state in along(w)[1:]) for w in inputs))

    def contains(self, inputs: Inputs) -> Mask:
        return self.domain.contains(self.as_inputs(inputs))

    def why_outside(self) -> str:
        too_long = f"is longer than the task's max_length of {self.max_length}"
        if self.domain.dfa is None:
            return too_long
        return "is not well-formed" if self.max_length is None else f"is not well-formed, or {too_long}"

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        if isinstance(hypothesis, TaskAsModel):
            return hypothesis.mistakes(examples)
        if _is_our_word_model(hypothesis):
            return differ(self.as_model(hypothesis).predict(examples.inputs), examples.labels, self.output_space)
        return super().mistakes(hypothesis, examples)

    def explain_error(self, hypothesis: Hypothesis, error: Examples) -> tuple[str | None, tuple[int, ...] | None]:
        if isinstance(hypothesis, TaskAsModel) and not hypothesis.has_label(error.inputs)[0]:
            return "the model has no label for it", None
        if not _is_our_word_model(hypothesis):
            return super().explain_error(hypothesis, error)
        return self.output_space.explain(self.as_model(hypothesis).predict(error.inputs)[0], error.labels[0]), None

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self._distributions.levels)

    def sample(self, n: int, rng: np.random.Generator, distribution: str | None = None) -> Inputs:
        return self._distributions.draw(distribution or self.distributions[0], n, rng)

    def all_inputs(self) -> Iterator[Inputs] | None:
        return self.domain.batches()

    def count_inputs(self) -> int:
        return sum(self.domain.counts)

    def covered_inputs(self) -> str:
        return self.domain.describe()

    def error_measure(self) -> str | None:
        if self.max_length is None:
            given = "" if self.domain.dfa is None else " on all words, given that the word is well-formed"
            return f"a random error is uniform among the shortest; an error mass is the chance under {DEFAULT}{given}"
        if self.all_inputs() is None:
            return (
                "a random error is uniform under product search, and otherwise among the shortest that a search finds"
            )
        return None

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        """Mostly short words, and a few long ones."""
        lengths = rng.geometric(np.where(np.arange(n) % 8 == 7, 0.02, 0.15)) - 1
        return self.domain.random(lengths if self.max_length is None else lengths % (self.max_length + 1), rng)

    def simpler_inputs(self, single_input: Any) -> Inputs:
        words = as_batch(simpler(self.input_space, single_input))
        return words[self.domain.contains(words)]

    def suspect_inputs(
        self, hypothesis: Hypothesis, drawn: Inputs, errors: Inputs | None, rng: np.random.Generator
    ) -> Iterator[Inputs]:
        yield pumped(self.input_space, (2 ** rng.uniform(0, 8, len(drawn) // 4)).astype(np.int64), rng)
        if errors is not None:
            yield mutated(self.input_space, errors, len(drawn), rng)

    def proof_methods(self, hypothesis: Hypothesis) -> Iterator[Method]:
        is_listed, covered = self.all_inputs() is not None, f"on {self.covered_inputs()}"
        trying = (
            WordEnumeration(self, hypothesis)
            if is_listed
            else WordSearch(self, self.domain, hypothesis, self.max_length)
        )
        trying.note = covered
        if not (self.machine and isinstance(hypothesis, FiniteState)):
            return iter([trying])
        is_claim = not is_ours(type(hypothesis))
        product = ProductSearch(self.machine, hypothesis, self.domain, trying if is_claim else None)
        product.note = covered + (
            ", if the model computes what its automaton does" if is_claim and not is_listed else ""
        )
        return iter([product, trying])

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        """Refuse nothing: where no exact method reaches, a search gives errors in every order."""

    def teaching_set(self) -> Callable[[], Inputs]:
        if self.machine is None:
            return super().teaching_set()
        if self.domain.dfa is None and self.max_length is None:
            return partial(_characteristic_batch, self.machine)
        # A part of the sample would not determine the target.
        words = _characteristic_batch(self.machine)
        for word in words[~self.contains(words)][:1]:
            needed = f"its characteristic sample needs the word {self.format_input(word)[:60]!r}"
            raise InputError(f"it has no teaching set, since {needed}, which {self.why_outside()}")
        return words.copy

    def as_model(self, model: Hypothesis | Task) -> Hypothesis:
        if isinstance(model, Automaton):
            return fitted(model, self.input_space, self.output_space)
        if not isinstance(model.input_space, Words | None) or model.n_inputs is not None:
            raise InputError("the task's inputs are words, and the model's are not")
        if model.input_space:
            check_output_form(model.output_space, self.output_space)
        if not isinstance(model, WordTask):
            return super().as_model(model)
        if model.machine is None:
            return TaskAsModel(model)
        machine = fitted(model.machine, self.input_space, self.output_space)
        if self.domain.lies_within(model.domain):
            return machine
        return TaskAsModel(WordTask(machine, max_length=model.max_length, domain=model.domain.dfa))

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        if self.machine is None:
            raise NoProofFile("the task is a Python function, which the checker does not run; give it as an automaton")
        return evidence.on_all_words(self.machine, self._finite_model(hypothesis), self.domain)

    def _finite_model(self, hypothesis: Hypothesis) -> Automaton | SignRnn:
        model = hypothesis.machine if isinstance(hypothesis, TaskAsModel) else hypothesis
        if model is None:
            raise NoProofFile("the model is a Python function or a list of words, and not a machine")
        if not isinstance(model, Automaton | SignRnn):
            raise without_source_form("model", hypothesis)
        return model.over(self.input_space.alphabet) if isinstance(model, Automaton) else model

    def replay_layout(self, rng: np.random.Generator) -> Layout:
        return rows_by_length(self.domain, rng)

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> Iterable[Picture]:
        return automaton_in(hypothesis, is_proved)

    def describe(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"kind": self.machine.kind if self.machine else "function"}
        facts["alphabet"] = list(self.input_space.alphabet)
        if self.machine:
            facts |= {"states": self.machine.n_states, "minimal_states": self.machine.minimized().n_states}
            if self.machine.kind == "dfa":
                lengths = range(_DESCRIBED_LENGTHS)[: None if self.max_length is None else self.max_length + 1]
                facts["accepted_by_length"] = list(map(self._distributions.by_label[1].count, lengths))
            else:
                facts["outputs"] = list(self.machine.output_symbols)
        return {**facts, "domain": self.covered_inputs(), "distributions": list(self.distributions), **self.details}


def _is_our_word_model(hypothesis: Hypothesis) -> bool:
    """Whether it is a built-in model of words, for which an output that the task lacks is an error, not a fault."""
    return isinstance(hypothesis, Automaton) or (
        isinstance(hypothesis.input_space, Words) and is_ours(type(hypothesis))
    )


def _characteristic_batch(machine: Automaton) -> Inputs:
    return as_batch(characteristic_sample(machine))
