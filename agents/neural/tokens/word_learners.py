"""Recurrent networks and transformers as learners of tasks on words."""

from abc import abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Self, get_args

import jax
import numpy as np
import optax

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.learner import Arrays, Domain, Fields, Learner
from teachsim.core.numbers import as_count
from teachsim.sequences.tasks.task import TracedWords
from teachsim.sequences.tokens import WordTokens

from ...learners.observations import kind_of
from ..arrays import filled, named, stored_optimizer_state
from ..options import check_number, require_counts
from ..recurrent_model import GATES, Cell, RecurrentNetwork
from ..runtime import start_jax
from ..transformer_model import MAX_WEIGHTS, Architecture, Decoder
from ..words import input_words, output_symbols, pack_domain, unpack_domain
from .batches import Passes, power_of_two, stacked
from .replay import Replay
from .settings import Optimizer, direction_of
from .trainer import Model, State, Trainer
from .word_hypothesis import RecurrentModel, WindowModel, WordModel

MAX_CONTEXT = 64
MAX_ATTENDED = 1024
"""The tokens of one example of a transformer with no ``context``. Training takes memory with their square."""
_FITTED_LOSS = 0.02
_DOUBTED_ROWS = 1024
_WARMUP_STEPS = 20
_FEWEST_STATES = 16
_WINDOW_BUDGET = 10_000
"""Every reachable window must be right, and the last wrong ones can take a few thousand counterexamples."""


@dataclass(kw_only=True, eq=False)
class WordNetwork(Learner):
    """A network that reads a word as tokens, and writes its outputs and, if the examples have one, its trace.

    The learner keeps its examples. When it is asked for a hypothesis, it trains until it fits them, within the limits
    ``min_steps`` and ``max_steps``. It learns the names of states from the traces.
    """

    optimizer: Optimizer = "adamw"
    learning_rate: float = 0.01
    weight_decay: float = 0.01
    batch_size: int = 32
    min_steps: int = 1
    max_steps: int = 500

    needs = frozenset({"sequences"})
    offers = frozenset({"classes", "words", "scores"})

    def __post_init__(self) -> None:
        if self.optimizer not in get_args(Optimizer):
            raise unknown("optimizer", str(self.optimizer), get_args(Optimizer))
        require_counts(self, batch_size=(1, 1 << 16), min_steps=(0, 1 << 30), max_steps=(0, 1 << 30))
        check_number("learning_rate", self.learning_rate, above_zero=True)
        check_number("weight_decay", self.weight_decay)

    @abstractmethod
    def _network(self, vocabulary: int, rng: np.random.Generator) -> Model:
        """Fresh weights."""

    @abstractmethod
    def _trainer(self) -> Trainer: ...

    @property
    def _context(self) -> int | None:
        return None

    def rate_at(self, step: int) -> float:
        return self.learning_rate * min(1, (step + 1) / _WARMUP_STEPS)

    def direction(self) -> optax.GradientTransformation:
        return direction_of(self.optimizer, 0.99, self.weight_decay)

    def check(self, domain: Domain) -> None:
        kind_of(domain)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self.device, self.domain = start_jax(), domain
        # A tie goes to the first token, and a score of 0 must predict 1.
        outputs = (1, 0) if kind_of(domain) == "dfa" else output_symbols(domain)
        self.tokens = WordTokens(input_words(domain), kind_of(domain), outputs)
        self.trainer, self._seed = self._trainer(), int(rng.integers(1 << 62))
        self._replay = Replay(counts_repeats=self._context is None)  # a proof needs rare windows as much as common ones
        self.state = self.trainer.start(self._fresh())
        self.steps_taken = self._new_rows = 0
        self._is_traced: bool | None = None

    def _vocabulary(self) -> int:
        """There is room for more states than it has met, so that the network seldom has to grow."""
        return self.tokens.first_state + max(_FEWEST_STATES, power_of_two(len(self.tokens.states)))

    def _fresh(self) -> Model:
        return self._network(self._vocabulary(), np.random.default_rng(self._seed))

    def update(self, examples: Examples) -> None:
        is_traced, traces = isinstance(examples, TracedWords), getattr(examples, "traces", ())
        if self._is_traced not in (None, is_traced):
            raise InputError(
                "its examples must all have traces, or none; give the task the same trace option as before"
            )
        tokens, words = self.tokens.knowing(traces), self.tokens.space.batch(examples.inputs)
        forms = tokens.solved(words, examples.labels, traces, self._context)
        rows = [row for row in forms.rows(self._context, tokens.first_output) if len(row) > 1]
        self._check_length(max(map(len, rows), default=0))
        self.tokens, self._is_traced = tokens, is_traced
        self._new_rows = min(self._new_rows + self._replay.add(rows), len(self._replay))
        if self._vocabulary() > len(self.state.params.embedding):
            self.state = self.trainer.start(_grown(self.state.params, self._fresh()))

    def _check_length(self, n_tokens: int) -> None:
        """Refuse an example that is too long to train on."""

    def hypothesis(self) -> WordModel:
        if self._new_rows:
            self._fit()
        if isinstance(self.state.params, RecurrentNetwork):
            return RecurrentModel(self.state.params, self.tokens)
        if self._context:
            return WindowModel(self.state.params, self.tokens, self._context)
        return WordModel(self.state.params, self.tokens)

    def _fit(self) -> None:
        replay, rng = self._replay, np.random.default_rng([self._seed, self.steps_taken])
        replay.doubt(_DOUBTED_ROWS, rng)
        for step in range(self.max_steps + 2 * self._new_rows // self.batch_size):
            if step >= self.min_steps and not replay.pending.any():
                break
            places = replay.draw(self.batch_size, rng)
            tokens = stacked(replay.rows(places))
            predicted = tokens >= self.tokens.first_output
            if self._context:  # the earlier tokens of a window were written from other windows
                predicted[:, :-1] = False
            self.state, losses = self.trainer.step(self.state, self.steps_taken, tokens, predicted)
            replay.pending[places] = ~(losses() < _FITTED_LOSS)
            self.steps_taken += 1
        self._new_rows = 0

    def pack(self) -> tuple[Fields, Arrays]:
        """Return the options, the weights, the optimiser's state and the examples as tokens."""
        if not hasattr(self, "state"):
            raise InputError("the learner has not been started, so it has no weights; run a trial with it first")
        progress = {"seed": self._seed, "steps_taken": self.steps_taken, "new_rows": self._new_rows}
        traces = {"is_traced": self._is_traced, "states": self.tokens.states}
        return {"options": asdict(self), **pack_domain(self.domain), **progress, **traces}, {
            **named("params", self.state.params),
            **named("optimizer", jax.tree.leaves(self.state.optimizer)),
            **self._replay.pack(),
        }

    @classmethod
    def unpack(cls, fields: Fields, arrays: Arrays) -> Self:
        learner = cls(**fields["options"])
        learner.start(unpack_domain(fields), np.random.default_rng(0))
        learner.tokens = learner.tokens.knowing([tuple(map(str, fields["states"]))])
        learner._is_traced = fields["is_traced"]
        learner._replay.unpack(arrays, learner.tokens.size)
        learner._seed, learner.steps_taken = (
            as_count(fields[name], name, 0, 1 << 62) for name in ("seed", "steps_taken")
        )
        learner._new_rows = as_count(fields["new_rows"], "new_rows", 0, len(learner._replay))
        params, fresh = learner.trainer.start(learner._fresh())
        stored = State(filled("params", params, arrays), stored_optimizer_state(fresh, arrays) or fresh)
        learner.state = learner.trainer.placed(stored)
        return learner


@dataclass(kw_only=True, eq=False)
class Rnn(WordNetwork):
    """A recurrent network with an Elman, a GRU or an LSTM cell, on words.

    Its state is made of real numbers, so it can be proved only up to a task's ``max_length``. Without that limit, a
    search can still refute it. After new examples, it makes a fit: it trains until it fits all examples so far.

    Args:
        optimizer: ``adamw`` or ``muon``.
        learning_rate: The learning rate, after a short warm-up.
        weight_decay: The weight decay, which is applied apart from the gradient as in AdamW.
        batch_size: The number of examples in a step.
        min_steps: The fewest steps in one fit.
        max_steps: The most steps in one fit, beyond those that one pass over the new examples takes.
        cell: ``elman``, ``gru`` or ``lstm``.
        width: The size of the hidden state.

    Examples:
        >>> import teachsim
        >>> teachsim.run("tomita:n=1,max_length=6", "rnn:width=16", "random-counterexample:n=4").outcome
        'exact'
    """

    cell: Cell = "gru"
    width: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell not in GATES:
            raise unknown("cell", str(self.cell), GATES)
        require_counts(self, width=(1, 4096))

    def _network(self, vocabulary: int, rng: np.random.Generator) -> RecurrentNetwork:
        if (n_weights := self.width * (GATES[self.cell] * (vocabulary + self.width) + vocabulary)) > MAX_WEIGHTS:
            raise InputError(f"it would have {n_weights:,} weights, and the limit is {MAX_WEIGHTS:,}")
        return RecurrentNetwork(self.cell, vocabulary, self.width, rng)

    def _trainer(self) -> Trainer:
        return Trainer(self, Passes(16, _width_for), "float32")


@dataclass(kw_only=True, eq=False)
class WordTransformer(WordNetwork):
    """What transformer means on a task on words: it writes the outputs, and the trace if the task has one.

    After new examples, it makes a fit: it trains until it fits all examples so far.

    Args:
        optimizer: ``adamw``, or ``muon``, which trains the blocks' matrices with Muon and the other weights with Adam.
        learning_rate: The learning rate, after a short warm-up.
        weight_decay: The weight decay, which is applied apart from the gradient as in AdamW.
        batch_size: The number of examples in a step, or with ``context`` the number of windows.
        min_steps: The fewest steps in one fit.
        max_steps: The most steps in one fit, beyond those that one pass over the new examples takes.
        context: If given, the model sees only a window of this many last tokens. It is then a finite-state machine, and
            can be proved on every length.
        depth: The number of blocks.
        width: The size of a token's vector. It must be a multiple of twice ``heads``.
        heads: The number of attention heads.
        mlp_width: The number of hidden units in a block's MLP, by default twice ``width``.
        rope_base: The base of the rotary position embedding, RoPE.
        lookback: Each block first adds this many earlier tokens to a token, with a learned weight for each feature.
        key_norm: Whether attention's queries and keys are scaled to a fixed length.
    """

    optimizer: Optimizer = "muon"
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    batch_size: int = 64
    min_steps: int = 100
    context: int | None = None
    depth: int = 2
    width: int = 32
    heads: int = 2
    mlp_width: int | None = None
    rope_base: float = 100.0
    lookback: int = 0
    key_norm: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._architecture(1)
        if self.context is not None:
            require_counts(self, context=(1, MAX_CONTEXT))
            self.offers = self.offers | {"automaton"}
            self.planned_samples = _WINDOW_BUDGET

    @property
    def _context(self) -> int | None:
        return self.context

    def _architecture(self, vocabulary: int) -> Architecture:
        mlp_width = 2 * self.width if self.mlp_width is None else self.mlp_width
        return Architecture.of(self, vocabulary=vocabulary, mlp_width=mlp_width)

    def _network(self, vocabulary: int, rng: np.random.Generator) -> Decoder:
        return Decoder(self._architecture(vocabulary), rng)

    def _trainer(self) -> Trainer:
        passes = Passes(self.batch_size, int, last_only=True) if self.context else Passes(16, _width_for)
        return Trainer(self, passes, "float32")

    def _check_length(self, n_tokens: int) -> None:
        if n_tokens > MAX_ATTENDED:
            raise InputError(f"with no context it trains on up to {MAX_ATTENDED:,} tokens, and a word has {n_tokens:,}")


def _width_for(length: int) -> int:
    return max(8, power_of_two(length))


def _grown(old: Model, fresh: Model) -> Any:
    """The fresh weights, with the old ones in their first rows and columns."""
    pairs = zip(jax.tree.leaves(old), jax.tree.leaves(fresh), strict=True)
    leaves = [large.at[tuple(map(slice, small.shape))].set(small) for small, large in pairs]
    return jax.tree.unflatten(jax.tree.structure(fresh), leaves)
