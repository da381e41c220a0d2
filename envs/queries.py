"""``teachsim/Queries-v0``: the agent sits in the learner's seat."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import ActiveLearner, Dialogue, Domain
from teachsim.core.queries import Draw, Equivalence, Membership, Propose, Query
from teachsim.core.spaces import BIT, Space
from teachsim.core.task import Task
from teachsim.core.teacher import StreamTeacher
from teachsim.loop.active import ActiveTrial
from teachsim.loop.setup import Options, Setup

from .cube import ENUMERATION_LIMIT
from .encodings import encoding_of, label_encoding, one_input, some_inputs
from .episodes import Episodes
from .noise import Flipper
from .spaces import STRUCTURES, TRAITS, HypothesisSpace, as_traits
from .trial_env import CACHE, NOISE, Info, TrialEnv, as_cost, info_of
from .words import input_width, label_width

ASK, SUBMIT, DRAW = range(3)

Action = tuple[int, Any]
Observation = dict[str, Any]


class _Agent(ActiveLearner):
    """Stands for the agent when the pairing is checked, and in the record."""

    name = "agent"
    needs = frozenset()

    def __init__(self, traits: frozenset[str], task: Task) -> None:
        self.offers = traits if task.output_space == BIT else traits | {task.output_space.kind}

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        raise InputError("the agent's queries come through the environment's step")


class QueriesEnv(TrialEnv[Observation, Action]):
    """The environment ``teachsim/Queries-v0``, in which the agent is the learner, and asks about a hidden function.

    The action ``(ASK, input)`` asks for the label of an input. ``(SUBMIT, hypothesis)`` ends the episode if the
    hypothesis is exact, and otherwise gets the teacher's examples. ``(DRAW, 0)`` gets a random example.

    An episode is one trial, and ``reset(seed=s)`` starts the trial with seed ``s``. The episode terminates only when a
    hypothesis is proved exact. Any other ending is a truncation.

    Args:
        task: A spec, a path or a task. Given a list of n tasks, the episode with seed s runs task number s mod n.
        teacher: A teacher that answers hypotheses, as a spec or an object. It may also be ``iid``, under which a
            submission is checked for free and gets no example.
        budget: The most examples in an episode, from all three actions together.
        label_cost: The reward is minus this for each ``ASK``.
        submit_cost: The reward is minus this for each ``SUBMIT``.
        draw_cost: The reward is minus this for each ``DRAW``.
        offers: What the agent promises about its hypotheses: any of ``"linear"``, ``"formula"``, ``"automaton"`` and
            ``"scores"``. A teacher that needs more is refused.
        render_mode: ``"ansi"`` for text, or ``"rgb_array"`` for an image.

    Attributes:
        last_record: The ``Record`` of the latest episode that ended, or None before the first.

    Examples:
        >>> from teachsim import Linear
        >>> env = QueriesEnv("majority:d=3")
        >>> _ = env.reset(seed=0)
        >>> env.step((SUBMIT, Linear([1, 1, 1], bias=-2)))[1:4]
        (-1.0, True, False)
    """

    _trial: ActiveTrial | None = None

    def __init__(
        self,
        task: object = "comparator:m=4",
        teacher: object = "first-counterexample",
        *,
        budget: int = 20_000,
        label_cost: float = 1.0,
        submit_cost: float = 1.0,
        draw_cost: float = 1.0,
        offers: str | Iterable[str] = ("linear", "scores"),
        render_mode: str | None = None,
    ) -> None:
        self._costs = {
            "membership_queries": as_cost(label_cost, "label_cost"),
            "equivalence_queries": as_cost(submit_cost, "submit_cost"),
            "draws": as_cost(draw_cost, "draw_cost"),
        }
        traits = as_traits(offers)
        super().__init__(Episodes(task, partial(_Agent, traits), teacher, Options(budget)), render_mode)

        setup = self._episodes.example
        self._answers_submissions = setup.teacher.piece.answers_equivalence
        if not self._answers_submissions and not isinstance(setup.teacher.piece, StreamTeacher):
            raise InputError(
                f"teacher {setup.teacher.name!r} neither answers hypotheses nor draws random examples, "
                "so no action would reach it"
            )
        first = setup.task.piece
        inputs = _input_space(first)
        n_bits = inputs.size if isinstance(inputs, Bits) else None
        # The agent is held to its declaration only where the teacher or the verifier relies on it.
        needs = TRAITS.intersection(setup.teacher.piece.needs)
        if (n_bits or 0) > ENUMERATION_LIMIT and needs.isdisjoint(STRUCTURES):
            needs |= traits & STRUCTURES
        self._hypotheses = HypothesisSpace(n_bits, needs, task=first)
        self._inputs = encoding_of(inputs, partial(some_inputs, first), input_width(first))
        self._labels = label_encoding(first)
        self.action_space = spaces.OneOf([self._inputs.space(), self._hypotheses, spaces.Discrete(1)])
        self.observation_space = spaces.Dict(
            has_example=spaces.Discrete(2),
            input=self._inputs.space_with_blank(),
            label=self._labels.space_with_blank(),
            budget_left=spaces.Box(0, 1, (1,), np.float32),
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start a new episode.

        Args:
            seed: The trial's seed. By default it is drawn from the environment's generator.
            options: With ``{"task": task}``, this episode uses that task.

        Returns:
            The first observation, which holds no example, and the info.
        """
        setup, options = self._next_setup(seed, options), options or {}
        self._check_spaces(setup)
        self._task = setup.task.piece
        self._flipper = Flipper(options[NOISE], setup) if NOISE in options else None
        self._cache: dict[str, Examples] | None = {} if CACHE in options else None
        assert isinstance(setup.learner.piece, _Agent)
        self._trial = ActiveTrial(setup, setup.learner.piece)
        return self._report(self._trial, None)

    def _check_spaces(self, setup: Setup) -> None:
        first, task = self._episodes.example.task.piece, setup.task.piece
        for own, its in (_input_space(first), _input_space(task)), (first.output_space, task.output_space):
            if own != its:
                raise InputError(
                    f"task {setup.task.name!r} with seed {setup.seed} has other inputs or outputs than the "
                    f"environment ({its}, against {own}), but its spaces are fixed"
                )
        for width in input_width, label_width:
            if (most := width(first)) and not 0 < (width(task) or 0) <= most:
                raise InputError(f"the words of task {setup.task.name!r} may not fit the environment's {most} symbols")

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        """Make one query.

        Args:
            action: ``(ASK, input)``, ``(SUBMIT, hypothesis)`` or ``(DRAW, 0)``.

        Returns:
            Gymnasium's observation, reward, terminated, truncated and info. The observation holds the step's first
            example. The info holds all its ``examples``, the ``outcome`` and the counts so far.

        Raises:
            InputError: The action is invalid, or no episode is under way. Nothing has changed.
        """
        trial = self._trial
        if trial is None or trial.outcome is not None:
            raise InputError("no episode is under way; call reset first")
        query = self._as_query(action)
        before = info_of(trial, None)
        known = self._cached(query)
        # A query for nothing is free, and still counts towards the limit that ends an idle episode.
        examples = trial.ask(query if known is None else Draw(0))
        if trial.outcome is not None:
            self._keep_record(trial)
            # A query that ends the trial has no answer, but the teacher may have shown examples on the way.
            assert trial.oracle.history is not None
            if trial.samples > before["samples"]:
                examples = trial.oracle.history.examples()[before["samples"] :]
        observation, info = self._report(trial, self._received(examples) if known is None else known)
        reward = sum(cost * (before[count] - info[count]) for count, cost in self._costs.items())
        return observation, reward, trial.outcome == "exact", trial.outcome not in (None, "exact"), info

    def _cached(self, query: Query) -> Examples | None:
        if self._cache is None or not isinstance(query, Membership):
            return None
        return self._cache.get(self._task.format_input(query.inputs[0]))

    def _received(self, examples: Examples | None) -> Examples | None:
        if examples is not None and self._flipper is not None:
            examples = self._flipper(examples)
        if examples is not None and self._cache is not None:
            for row, single in enumerate(examples.inputs):
                self._cache.setdefault(self._task.format_input(single), examples[row : row + 1])
        return examples

    def _as_query(self, action: object) -> Query:
        """Everything is checked here, since a bad query would end the trial as an error."""
        kind, content = action if isinstance(action, tuple | list) and len(action) == 2 else (None, None)
        if not isinstance(kind, Integral) or kind not in (ASK, SUBMIT, DRAW):
            raise InputError(f"an action is (ASK, input), (SUBMIT, hypothesis) or (DRAW, 0), not {action!r:.80}")
        if kind == SUBMIT:
            hypothesis = self._hypotheses._checked(content)
            return Equivalence(hypothesis) if self._answers_submissions else Propose(hypothesis)
        if kind == DRAW:
            if content is not None and not (isinstance(content, Integral) and content == 0):
                raise InputError(f"a draw gives one example and is written (DRAW, 0), not with {content!r:.60}")
            return Draw()
        return Membership(one_input(self._task, self._inputs, content, "asks for the label of"))

    def _report(self, trial: ActiveTrial, examples: Examples | None) -> tuple[Observation, Info]:
        """The observation has one size and holds the first example; the info holds them all."""
        observation = {
            "has_example": np.int64(bool(examples)),
            "input": self._inputs.encode_first(examples.inputs if examples else None),
            "label": self._labels.encode_first(examples.labels if examples else None),
            "budget_left": np.array([trial.oracle.remaining / max(trial.setup.budget, 1)], np.float32),
        }
        return observation, info_of(trial, examples)


def _input_space(task: Task) -> Space:
    """Bits count by position, whatever their names, and a task of bits may give only their number."""
    n_bits = task.input_space.size if isinstance(task.input_space, Bits) else task.n_inputs
    return task.input_space if n_bits is None else Bits(n_bits)
