"""A recurrent network whose state is rounded to signs, so that it can be proved on every length."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Arrays, Domain, Fields
from teachsim.sequences.sign_rnn import SignRnn
from teachsim.sequences.words import as_batch

from ..learners.observations import AUTOMATON_LEARNER, kind_of
from .descent import TrainingSet
from .optimizers import named_optimizer
from .options import check_number, require_counts
from .training import NeuralLearner
from .transformer_model import looked_up
from .words import input_words, output_symbols, pack_domain, unpack_domain

MAX_SIGNS = 16
_ROW_LENGTH, _FEWEST_ROWS = 16, 16
_UNLABELLED = -1


class Cell(NamedTuple):
    """The weights of a ``SignRnn``, with room for more signs. Only those that are ``active`` are read.

    The first few signs may be trained to spell the word's class, as the rows of ``codes`` do.
    """

    embedding: Array
    recurrent: Array
    to_state: Array
    state_bias: Array
    to_output: Array
    output_bias: Array
    active: Array
    codes: Array


@dataclass(kw_only=True, eq=False)
class DiscreteRnn(NeuralLearner):
    """A recurrent network whose state is a few signs behind a wide layer of ReLUs; it is proved on every length.

    Its hypothesis is a ``SignRnn``. In training, the sign passes gradients as tanh would. Where the label is a class,
    some signs are trained to spell the class, and those do not count toward ``max_signs``.

    Args:
        optimizer: The name of an Optax optimiser, or an Optax object, which brings its own learning rate.
        learning_rate: The learning rate of a named optimiser.
        weight_decay: The weight decay of a named optimiser that has one, such as ``adamw``.
        loss: ``"cross-entropy"`` or ``"hinge"``.
        warm_start: Whether training after new examples goes on from the last weights, or starts from the first.
        margin: Training stops once every example so far has this margin.
        max_steps: The most steps after each batch of examples.
        steps: If given, it takes exactly this many steps after each batch, whatever the margins.
        batch_size: The most rows in one step, where each row holds several words end to end.
        initial: Must be left out, since this learner always starts from random weights.
        width: The number of ReLUs.
        signs: The number of signs that the state starts with.
        max_signs: The number of signs that the state may grow to.
        noise: The standard deviation of the noise that training adds before each sign. It pushes the network away from
            close calls.
        restarts: How often training starts again from fresh weights, if it ends with an example still wrong. Each
            restart after the first adds a sign.

    Examples:
        >>> import teachsim
        >>> teachsim.run("parity-check", "discrete-rnn", "random-counterexample").message
        'on words of every length'
    """

    optimizer: str | optax.GradientTransformation = "adamw"
    max_steps: int = 500
    batch_size: int = 256
    width: int = 64
    signs: int = 4
    max_signs: int = 10
    noise: float = 0.4
    restarts: int = 2

    needs = frozenset({"sequences"})
    offers = AUTOMATON_LEARNER

    def __post_init__(self) -> None:
        super().__post_init__()
        require_counts(self, width=(1, 4096), signs=(1, MAX_SIGNS), max_signs=(1, MAX_SIGNS), restarts=(0, 1000))
        check_number("noise", self.noise)
        if self.initial is not None:
            raise InputError("discrete-rnn takes no initial weights")

    def check(self, domain: Domain) -> None:
        kind_of(domain)

    def initial_params(self, domain: Domain, rng: np.random.Generator) -> Cell:
        return self._fresh(domain, rng, max(self.signs, _class_codes(domain).shape[1]))

    def _fresh(self, domain: Domain, rng: np.random.Generator, n_active: int) -> Cell:
        (n_outputs, n_coded), width = (codes := _class_codes(domain)).shape, self.width
        room = n_coded + max(self.signs, self.max_signs)
        arrays = (
            rng.normal(0, 0.7, (len(input_words(domain).alphabet) + 1, width)),
            rng.normal(0, 0.7 * n_active**-0.5, (room, width)),
            rng.normal(0, width**-0.5, (width, room)),
            np.zeros(room),
            rng.normal(0, width**-0.5, (width, n_outputs)),
            np.zeros(n_outputs),
        )
        return Cell(
            *jax.device_put([*(array.astype(np.float32) for array in arrays), np.arange(room) < n_active, codes])
        )

    @staticmethod
    def apply(params: Cell, inputs: Array) -> Array:
        """The log-odds of the right output at each place of each row."""
        return _margins(params, inputs, jnp.zeros((*inputs.shape[:2], len(params.active))))

    def _noisy_apply(self) -> Any:
        return _with_noise(self.noise)

    def to_hypothesis(self, params: Cell) -> SignRnn:
        *arrays, active, _ = jax.device_get(params)
        embedding, recurrent, to_state, state_bias, to_output, output_bias = arrays
        return SignRnn(
            input_words(self.domain).alphabet,
            output_symbols(self.domain),
            kind_of(self.domain),
            embedding=embedding,
            recurrent=recurrent[active],
            to_state=to_state[:, active],
            state_bias=state_bias[active],
            to_output=to_output,
            output_bias=output_bias,
        )

    def _optimizer(self) -> optax.GradientTransformation:
        if self.optimizer == "adamw" and self.weight_decay is None:
            return _clipped(named_optimizer("adamw", self.learning_rate, 0.1))
        inner = super()._optimizer()
        return _clipped(inner) if isinstance(self.optimizer, str) else inner

    def _fit(self) -> None:
        super()._fit()
        lengths = sorted(map(len, self._history.examples().inputs))
        for attempt in range(self.restarts if self.steps is None else 0):
            if self.least_margin > 0:
                return
            n_active = int(self.params.active.sum())
            n_active += attempt > 0 and n_active < len(self.params.active)
            self.params, self._optimizer_state = self._fresh(self.domain, self._rng, n_active), None
            # Short words first: from scratch, the gradient through a long word is mostly noise.
            for longest in sorted({lengths[len(lengths) * quarters // 4 - 1] for quarters in (1, 2, 4)}):
                self._descend(self.margin, self.max_steps, self._training_set(self._history.examples(), longest))

    def _training_set(self, examples: Examples, longest: int | None = None) -> tuple[TrainingSet, int]:
        """Words stand end to end in rows, so that few shapes are compiled. Those past ``longest`` lose their labels."""
        sequences = self._sequences(examples)
        length = _ROW_LENGTH
        while length < max(map(len, sequences)):
            length *= 4
        rows: list[list[tuple[int, int]]] = [[]]
        for sequence in sequences:
            if len(rows[-1]) + len(sequence) > length:
                rows.append([])
            is_hidden = longest is not None and len(sequence) - 1 > longest
            rows[-1] += [(token, _UNLABELLED) for token, _ in sequence] if is_hidden else sequence
        n_rows = max(1, _FEWEST_ROWS * _ROW_LENGTH // length)
        while n_rows < len(rows):
            n_rows *= 4
        packed = np.full((n_rows, length, 2), (0, _UNLABELLED), np.int32)
        for place, row in enumerate(rows):
            packed[place, : len(row)] = row
        return TrainingSet(packed, (packed[..., 1] != _UNLABELLED).astype(np.float32)), len(rows)

    def _sequences(self, examples: Examples) -> list[list[tuple[int, int]]]:
        """For each word, the start symbol and then its own, each with the number of the output that is due there."""
        space, is_mealy = input_words(self.domain), kind_of(self.domain) == "mealy"
        numbers = {symbol: number for number, symbol in enumerate(output_symbols(self.domain))}
        sequences = []
        for word, label in zip(examples.inputs, examples.labels.tolist(), strict=True):
            if is_mealy and (len(label) != len(word) or not numbers.keys() >= set(label)):
                raise InputError(
                    "it needs labels that have one of the task's known outputs for each symbol, and got another"
                )
            due = (
                [_UNLABELLED, *(numbers[output] for output in label)]
                if is_mealy
                else [*[_UNLABELLED] * len(word), numbers[label]]
            )
            sequences.append(list(zip([len(space.alphabet), *space.encode(word)], due, strict=True)))
        return sequences

    def _pack_data(self) -> tuple[Fields, Arrays]:
        steps = [step for sequence in self._sequences(self._history.examples()) for step in sequence]
        return pack_domain(self.domain), {"examples": np.array(steps, np.int32).reshape(-1, 2)}

    @staticmethod
    def _unpack_data(fields: Fields, arrays: Arrays) -> tuple[Domain, Examples]:
        domain, steps = unpack_domain(fields), arrays["examples"]
        space, symbols = input_words(domain), output_symbols(domain)
        sequences = np.split(steps, np.flatnonzero(steps[:, 0] == len(space.alphabet)))[1:]
        labels = [
            [symbols[due] for due in sequence[1:, 1]] if kind_of(domain) == "mealy" else symbols[sequence[-1, 1]]
            for sequence in sequences
        ]
        words = as_batch(space.decode(sequence[1:, 0]) for sequence in sequences)
        return domain, Examples(words, domain.output_space.outputs(labels, len(words)))


def _class_codes(domain: Domain) -> NDArray[np.int8]:
    """Each class's number in binary, as signs. A bit needs none, and a Mealy output says little of the next state."""
    n_outputs = len(output_symbols(domain))
    n_bits = (n_outputs - 1).bit_length() if kind_of(domain) == "moore" else 0
    return (2 * (np.arange(n_outputs)[:, None] >> np.arange(n_bits) & 1) - 1).astype(np.int8)


def _margins(cell: Cell, inputs: Array, noise: Array) -> Array:
    tokens, due = inputs[..., 0], inputs[..., 1]
    # A start symbol is read from a state of zeros, which also keeps the words of a row apart.
    read = (tokens != len(cell.embedding) - 1)[..., None] & cell.active

    def step(state: Array, place: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        embedded, is_read, jitter = place
        hidden = jax.nn.relu(jnp.where(is_read, state, 0) @ cell.recurrent + embedded)
        soft = jnp.tanh(hidden @ cell.to_state + cell.state_bias + jitter)
        return soft + jax.lax.stop_gradient(jnp.where(soft >= 0, 1.0, -1.0) - soft), hidden

    by_place = jax.tree.map(lambda array: array.swapaxes(0, 1), (looked_up(cell.embedding, tokens), read, noise))
    hidden = jax.lax.scan(step, jnp.zeros_like(noise[:, 0]), by_place)[1].swapaxes(0, 1)
    logits = hidden @ cell.to_output + cell.output_bias
    is_right = due[..., None] == jnp.arange(logits.shape[-1])
    rivals = jnp.where(is_right, -1e9, logits) - jnp.where(is_right, logits, 0).sum(-1, keepdims=True)
    n_coded = cell.codes.shape[1]
    misspelled = -(hidden @ cell.to_state[:, :n_coded] + cell.state_bias[:n_coded]) * cell.codes[due]
    margins: Array = -jax.nn.logsumexp(jnp.concatenate([rivals, misspelled], -1), -1)
    return margins


@cache  # equal options give the same object, and so the same compilation
def _with_noise(size: float) -> Any:
    def apply(cell: Cell, inputs: Array, key: Array) -> Array:
        return _margins(cell, inputs, size * jax.random.normal(key, (*inputs.shape[:2], len(cell.active))))

    return apply


@cache
def _clipped(optimizer: optax.GradientTransformation) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(1.0), optimizer)
