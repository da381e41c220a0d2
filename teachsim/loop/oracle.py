"""The only way from a learner to a label, and the only place that counts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Learner
from teachsim.core.task import Task
from teachsim.core.teacher import StreamTeacher
from teachsim.core.verifier import Verifier
from teachsim.loop.blame import Blame
from teachsim.loop.setup import Setup, random_stream
from teachsim.loop.stream import Stream
from teachsim.loop.waiting import failures_before_success


@dataclass
class Counts:
    membership_queries: int = 0
    counterexamples: int = 0
    draws: int = 0
    taught: int = 0
    equivalence_queries: int = 0
    teacher_probes: int = 0
    symbols: int | None = None

    @property
    def samples(self) -> int:
        return self.membership_queries + self.counterexamples + self.draws + self.taught


class Oracle:
    """Labels inputs for the learner, and counts them. Each batch is first cut to what is left of the budget."""

    def __init__(self, setup: Setup) -> None:
        self._task = setup.task.piece
        self._budget = setup.budget
        self._task_at_work = Blame(f"task {setup.task.name!r}")
        teacher = setup.teacher.piece
        self._distribution = teacher.distribution if isinstance(teacher, StreamTeacher) else self._task.distributions[0]
        self._rng = random_stream(setup.seed, "draws")
        # Not a bound method: with that cycle, a finished trial's diagrams would wait for the garbage collector.
        self._stream = Stream(partial(_draw_block, self._task, self._task_at_work, self._distribution, self._rng))
        self.counts = Counts(symbols=self._task.input_space.count_symbols(self._task.input_space.empty()))
        self.history = None if setup.learner.piece.streaming else self._task.new_history()

    @property
    def remaining(self) -> int:
        return self._budget - self.counts.samples

    def label(self, inputs: Inputs) -> Examples:
        """Label inputs for the trial's own use. They are not counted, so they must not reach the learner."""
        with self._task_at_work:
            return self._task.examples(inputs)

    def membership(self, inputs: Inputs) -> Examples:
        examples = self.label(inputs[: self.remaining])
        self.counts.membership_queries += len(examples)
        return self._kept(examples)

    def teach(self, inputs: Inputs, hypothesis: Hypothesis) -> tuple[Examples, Mask]:
        """Label a teacher's batch, and say which examples are counterexamples to the hypothesis."""
        examples = self.label(inputs[: self.remaining])
        wrong = self._task.mistakes(hypothesis, examples)
        n_wrong = int(np.count_nonzero(wrong))
        self.counts.counterexamples += n_wrong
        self.counts.taught += len(examples) - n_wrong
        return self._kept(examples), wrong

    def upcoming_draws(self, at_most: int) -> Examples:
        """What ``draw`` will give next."""
        return self._stream.peek(min(at_most, self.remaining))

    def draw(self, at_most: int) -> Examples:
        """Draw and count at least one random example. It stops at the end of a block, which keeps memory bounded."""
        examples = self._stream.take(min(at_most, self.remaining))
        self.counts.draws += len(examples)
        return self._kept(examples)

    def wait_for_error(self, hypothesis: Hypothesis, errors: Verifier) -> Callable[[], Inputs]:
        """Count the draws before the hypothesis's next error, up to the budget, without making them.

        Returns:
            A function that draws that error.

        Raises:
            Intractable: The hypothesis's errors cannot be counted. No draws have been counted then.
        """
        chance, sampler = self._task.error_distribution(hypothesis, errors, self._distribution)
        self.skip(failures_before_success(chance, self._rng) if chance else self.remaining)
        return partial(sampler, self._rng)

    def decisive_draws(self, learner: Learner) -> Iterator[tuple[int, Inputs]]:
        """Find the coming draws that can move the learner, each with the number of draws before it. Count nothing."""
        return self._task.decisive_draws(learner, self._distribution, self.remaining, self._rng)

    def skip(self, n: int) -> None:
        """Count draws that are never made."""
        self.counts.draws += min(n, self.remaining)
        self.history = None  # the skipped draws would be missing from it

    def draw_given(self, inputs: Inputs) -> Examples:
        """Count and label the draw that ends a skip."""
        examples = self.label(inputs)
        self.counts.draws += len(examples)
        return examples

    def count_equivalence_query(self) -> None:
        self.counts.equivalence_queries += 1

    def count_probes(self, n: int) -> None:
        self.counts.teacher_probes += n

    def _kept(self, examples: Examples) -> Examples:
        if self.counts.symbols is not None:
            self.counts.symbols += self._task.input_space.count_symbols(examples.inputs) or 0
        if self.history is not None:
            self.history.append(examples)
        return examples


def _draw_block(task: Task, at_work: Blame, distribution: str, rng: np.random.Generator, n: int) -> Examples:
    with at_work:
        inputs = task.as_inputs(task.sample(n, rng, distribution))
        if len(inputs) != n:
            raise InputError(f"asked to sample {n} inputs, it gave {len(inputs)}")
        return task.examples(inputs)
