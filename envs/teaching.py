"""``teachsim/Teaching-v0``: the agent picks each example that a learner is shown."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from teachsim.core.bit_vectors import OPEN, Bits
from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, Intractable, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import BaseLearner
from teachsim.core.method import ORDERS
from teachsim.core.numbers import as_count
from teachsim.core.spaces import BitCoded
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.core.teacher import View

from . import cube
from .encodings import ArrayEncoding, as_index, input_encoding, label_encoding, one_input
from .features import CandidateFeatures, Rows, rows_space
from .teacher_seat import Codec, TeacherSeatEnv
from .trial_env import as_switch

MAX_CANDIDATES = 65_536
_DEFAULT_CANDIDATES = 16
"""The number of candidates with ``features=True``, and for inputs that do not fit in an array."""

Observation = dict[str, Any]


class TeachingCodec(Codec):
    """An action is the input to show or, with ``candidates``, the index of one of the inputs on offer.

    An observation holds only what fits in arrays, so that a network can be trained on any task.
    """

    def __init__(self, candidates: int | None, distribution: str | None, counterexample: str | None) -> None:
        if candidates is not None and not 1 <= (candidates := as_count(candidates, "candidates")) <= MAX_CANDIDATES:
            raise InputError(f"candidates must be between 1 and {MAX_CANDIDATES:,}, not {candidates}")
        if counterexample is not None and counterexample not in ORDERS:
            raise unknown("order of counterexamples", str(counterexample), ORDERS)
        self._wanted, self._named_distribution, self._order = candidates, distribution, counterexample
        self.needs = frozenset({"scores"} if counterexample in ("worst", "nearest") else ())

    def settings(self) -> dict[str, Any]:
        return {"candidates": self._wanted, "distribution": self._named_distribution, "counterexample": self._order}

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._task, self._inputs, self._labels = task, input_encoding(task), label_encoding(task)
        self._count = self._wanted or (0 if isinstance(self._inputs, ArrayEncoding) else _DEFAULT_CANDIDATES)
        self.checks_inputs = not self._count
        self._has_scores = "scores" in learner.offers
        self._all_labelled = cube.has_no_dont_cares(task)
        self._distribution = str(self._named_distribution or task.distributions[0])
        if self._named_distribution is not None:  # so that a wrong name is refused now
            task.sample(1, np.random.default_rng(0), self._distribution)
        self._budget: int | None = None
        self._described: Hypothesis | None = None
        self._target = None
        if isinstance(task.input_space, Bits) and isinstance(task.output_space, BitCoded):
            shape = cube.weights_shape(task.input_space.size, task.output_space)
            self._target = cube.unit_weights(cube.target_of(task), shape)
        self.action_space = spaces.Discrete(self._count) if self._count else self._inputs.space()
        self.observation_space = spaces.Dict(self._observed_parts())

    def _observed_parts(self) -> dict[str, spaces.Space[Any]]:
        parts: dict[str, spaces.Space[Any]] = {"budget_left": spaces.Box(0, 1, (1,), np.float32)}
        if self._target is not None:
            parts |= {name: spaces.Box(-1, 1, self._target.shape, np.float32) for name in ("hypothesis", "target")}
        if self._count:
            parts["wrong"] = spaces.MultiBinary(self._count)
            parts["margins"] = spaces.Box(-1, 1, (self._count,), np.float32)
            for name, encoding in ("candidates", self._inputs), ("labels", self._labels):
                if isinstance(encoding, ArrayEncoding):
                    parts[name] = encoding.batch_space(self._count)
        elif self._order:
            parts |= {"has_counterexample": spaces.Discrete(2), "counterexample": self._inputs.space_with_blank()}
        return parts

    def observe(self, view: View) -> Any:
        remaining = view.remaining
        if self._budget is None:
            self._budget = max(remaining, 1)
        observation: Observation = {"budget_left": np.array([remaining / self._budget], np.float32)}
        if self._target is not None:
            if (hypothesis := view.hypothesis) is not self._described:
                self._described, self._weights = hypothesis, cube.unit_weights(hypothesis, self._target.shape)
            observation["hypothesis"], observation["target"] = self._weights.copy(), self._target.copy()
        if self._count:
            observation |= self._offer_candidates(view)
        elif self._order:
            found = self._counterexample(view)
            observation["has_counterexample"] = np.int64(len(found))
            observation["counterexample"] = self._inputs.encode_first(found)
        return observation

    def inputs(self, view: View, action: Any) -> Inputs:
        if self._count:
            return self._candidates[[as_index(action, self._count, "a candidate's index")]]
        inputs = one_input(self._task, self._inputs, action, "shows")
        # A don't-care has no label. With a draw in its place, every action is valid and every episode ends.
        return inputs if self._all_labelled or in_domain(self._task, inputs)[0] else self._draw(view, 1)

    def _draw(self, view: View, n: int) -> Inputs:
        return view.task.as_inputs(view.task.sample(n, view.rng, self._distribution))

    def _counterexample(self, view: View) -> Inputs:
        """A batch of one, or of none if there is none or it is out of the verifier's reach."""
        try:
            return view.counterexamples(1, self._order) if self._order else view.task.as_inputs([])
        except Intractable:
            return view.task.as_inputs([])

    def _new_candidates(self, view: View) -> Examples:
        candidates = self._draw(view, self._count)
        if len(found := self._counterexample(view)):  # joined, since assigning to an array of strings may cut one
            place = view.rng.integers(self._count)
            candidates = np.concatenate([candidates[:place], found, candidates[place + 1 :]])
        self._candidates = candidates
        return view.task.examples(candidates)

    def _offer_candidates(self, view: View) -> Observation:
        examples = self._new_candidates(view)
        margins = self._margins(view.hypothesis, examples)
        observation: Observation = {}
        if isinstance(self._labels, ArrayEncoding):
            observation["labels"] = self._labels.encode(examples.labels)
        observation["wrong"] = view.task.mistakes(view.hypothesis, examples).astype(np.int8)
        observation["margins"] = margins.astype(np.float32)
        if isinstance(self._inputs, ArrayEncoding):
            observation["candidates"] = self._inputs.encode(self._candidates)
        return observation

    def _margins(self, hypothesis: Hypothesis, examples: Examples) -> NDArray[np.float64]:
        """Each example's score, negated for label 0, over the largest in size.

        Among several outputs it is the least, don't-cares aside.
        """
        if not self._has_scores or not isinstance(outputs := self._task.output_space, BitCoded):
            return np.zeros(len(examples))
        bits = outputs.to_bits(examples.labels)
        scores = np.nan_to_num(np.asarray(hypothesis.scores(examples.inputs), np.float64)).reshape(bits.shape)
        least = np.where(bits == 1, scores, -scores).min(axis=1, where=bits != OPEN, initial=np.inf)
        margins = np.nan_to_num(least, posinf=0)
        return np.asarray(margins / (np.abs(margins).max() or 1))


class CandidateFeatureCodec(TeachingCodec):
    """The codec for ``features=True``. It observes a row of features for each candidate, and counts each as a probe."""

    feature_names = CandidateFeatures.names

    def __init__(self, candidates: int | None, distribution: str | None, counterexample: str | None) -> None:
        super().__init__(_DEFAULT_CANDIDATES if candidates is None else candidates, distribution, counterexample)

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._features = CandidateFeatures(task)
        self.observation_space = rows_space(self._count, self.feature_names)

    def observe(self, view: View) -> Rows:
        candidates, hypothesis = self._new_candidates(view), view.hypothesis
        view.count_probes(len(candidates))
        wrong = view.task.mistakes(hypothesis, candidates)
        return self._features.rows(candidates, wrong, self._margins(hypothesis, candidates))

    def inputs(self, view: View, action: Any) -> Inputs:
        inputs = super().inputs(view, action)
        self._features.note_shown(view.task.examples(inputs))
        return inputs


class TeachingEnv(TeacherSeatEnv):
    """The environment ``teachsim/Teaching-v0``, in which the agent is the teacher, and shows one input in each step.

    An episode is one trial, and ``reset(seed=s)`` starts the trial with seed ``s``. The episode terminates only when
    the learner's hypothesis is proved exact. Any other ending is a truncation.

    Args:
        task: A spec, a path or a task. Given a list of n tasks, the episode with seed s runs task number s mod n.
        learner: A passive learner, as a spec or an object. An object is copied for each episode.
        candidates: If given, each step offers this many random inputs, and the action is the number of one of them.
            Otherwise the action is the input itself. The default is 16 with ``features``, and for inputs that do not
            fit in an array.
        distribution: The distribution or level that candidates are drawn from. By default it is the task's first
            distribution.
        counterexample: ``"first"``, ``"worst"``, ``"nearest"`` or ``"random"``. That error of the hypothesis replaces
            one of the candidates or, without candidates, is added to the observation.
        budget: The most examples in an episode. The default is as in ``teachsim.run``.
        schedule: The numbers of samples at which the hypothesis is checked, as in ``teachsim.run``.
        sample_cost: The reward is minus this for each example.
        shaping: A step also earns this times the fall in the share of the domain that the hypothesis gets wrong.
        render_mode: ``"ansi"`` for text, or ``"rgb_array"`` for an image.
        features: Whether the observation is a row of features for each candidate, whose columns ``feature_names``
            lists. The spaces are then the same for every task, so a list of tasks may mix sizes.

    Attributes:
        last_record: The ``Record`` of the latest episode that ended, or None before the first.

    Examples:
        >>> env = TeachingEnv("threshold:weights=1,bias=-1", "max-margin")
        >>> _ = env.reset(seed=0)
        >>> env.step([0])[1:4], env.step([1])[1:4]
        ((-1.0, False, False), (-1.0, True, False))
    """

    def __init__(
        self,
        task: object = "comparator:m=4",
        learner: object = "perceptron",
        *,
        candidates: int | None = None,
        distribution: str | None = None,
        counterexample: str | None = None,
        budget: int | None = None,
        schedule: str | None = None,
        sample_cost: float = 1.0,
        shaping: float = 0.0,
        render_mode: str | None = None,
        features: bool = False,
    ) -> None:
        self._settings = candidates, distribution, counterexample
        self._with_features = as_switch(features, "features")
        super().__init__(
            task,
            learner,
            budget=budget,
            schedule=schedule,
            sample_cost=sample_cost,
            shaping=shaping,
            render_mode=render_mode,
        )

    def new_codec(self) -> TeachingCodec:
        kind = CandidateFeatureCodec if self._with_features else TeachingCodec
        return kind(*self._settings)
