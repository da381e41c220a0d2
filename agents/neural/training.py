"""What all learners that train by gradients share."""

import dataclasses
import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import jax
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Arrays, Domain, Fields, Learner
from teachsim.core.numbers import as_count
from teachsim.core.per_output import pack_outputs, unpack_outputs
from teachsim.core.spaces import BitCoded
from teachsim.core.specs import parameters
from teachsim.cube.functions.bits import check_input_count
from teachsim.loop.record import plain_json

from .arrays import filled, named, named_examples, stored_examples, stored_optimizer_state
from .descent import (
    Fit,
    Loss,
    NoisyApply,
    Params,
    Recipe,
    TrainingSet,
    cross_entropy,
    descend,
    hinge,
    new_optimizer_state,
    padded,
)
from .optimizers import MISSING_OPTIMIZER, named_optimizer
from .options import check_number, require_counts
from .runtime import start_jax

MAX_STEPS = 10**9
_EVEN_HANDED = ("adagrad", "adam", "adamw", "rmsprop", "sgd")
"""Optimisers that treat every weight, and both signs, alike."""
_LOSSES = {"cross-entropy": cross_entropy, "hinge": hinge}
_BIT_GENERATORS = {name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")}


@dataclass(kw_only=True, eq=False)
class NeuralLearner(Learner):
    """The base of the learners that train a JAX model by gradients.

    For a model of your own, subclass it and write ``initial_params``, ``apply`` and ``to_hypothesis``. If the subclass
    is a dataclass too, its fields become further options of its spec, and it may change the defaults.

    After new examples, the learner makes a fit: it trains until y * score >= ``margin`` on every example so far, with y
    = +1 or -1, or until it has taken ``max_steps`` steps.

    On a task with several outputs, the learner is copied once for each output. If it offers ``"bits"`` and
    ``"classes"``, it is trained as one model instead, and ``apply`` gives a column of scores for each output bit.

    Args:
        optimizer: The name of an Optax optimiser, or an Optax object, which brings its own learning rate.
        learning_rate: The learning rate of a named optimiser.
        weight_decay: The weight decay of a named optimiser that has one, such as ``adamw``.
        loss: ``"cross-entropy"`` or ``"hinge"``.
        warm_start: Whether a fit goes on from the last weights and optimiser state. Otherwise every fit starts from the
            trial's first weights.
        margin: The margin that every example must reach for a fit to stop.
        max_steps: The most steps in one fit.
        steps: If given, every fit takes exactly this many steps, whatever the margins.
        batch_size: While there are at most this many examples, a step uses them all. With more, a step draws this many,
            with replacement.
        initial: Weights to start from, in place of random ones. They can be given only from Python.

    Attributes:
        params: The current weights. This and the next two attributes exist once the learner has been started.
        steps_taken: The number of steps in all fits since the start.
        least_margin: The smallest margin of an example after the last fit. If it is below ``margin``, that fit ran out
            of steps.
    """

    optimizer: str | optax.GradientTransformation = "adam"
    learning_rate: float = 0.01
    weight_decay: float | None = None
    loss: Literal["cross-entropy", "hinge"] = "cross-entropy"
    warm_start: bool = True
    margin: float = 1.0
    max_steps: int = 2000
    steps: int | None = None
    batch_size: int = 4096
    initial: Any = field(default=None, repr=False)

    needs = frozenset({"cube"})
    offers = frozenset({"scores"})

    @abstractmethod
    def initial_params(self, domain: Domain, rng: np.random.Generator) -> Params:
        """Draw the model's first weights. This method is called before ``apply`` and ``to_hypothesis``.

        Args:
            domain: What the learner is told about the task, such as ``domain.n_inputs``.
            rng: The learner's source of randomness.

        Returns:
            The weights, as any JAX tree of float32 arrays.
        """

    @staticmethod
    @abstractmethod
    def apply(params: Any, inputs: Array) -> Array:
        """Compute the model's scores, with JAX. The method is static so that trials can share its compiled code.

        Args:
            params: The weights.
            inputs: A batch with a row for each input. The rows hold 0 and 1, unless you override ``encode``.

        Returns:
            One score for each input. A score of 0 or more predicts 1.
        """

    @abstractmethod
    def to_hypothesis(self, params: Any) -> Hypothesis:
        """Turn the weights into the hypothesis that is verified.

        Args:
            params: The weights.

        Returns:
            A ``Linear`` or a ``ReluNetwork`` if the model is one, and otherwise a ``ForwardPass``.
        """

    def encode(self, inputs: Inputs) -> NDArray[Any]:
        """What ``apply`` is given for a batch of inputs."""
        return np.asarray(inputs)

    def given_params(self, initial: Any) -> Params:
        """The parameters that the option ``initial`` stands for."""
        return initial

    def __post_init__(self) -> None:
        check_number("learning_rate", self.learning_rate, above_zero=True)
        check_number("weight_decay", self.weight_decay or 0)
        check_number("margin", self.margin, above_zero=True)
        require_counts(self, max_steps=(0, MAX_STEPS), batch_size=(1, 1 << 24))
        if self.steps is not None:
            require_counts(self, steps=(0, MAX_STEPS))
        if self.loss not in _LOSSES:
            raise unknown("loss", str(self.loss), _LOSSES)
        if self.loss == "hinge" and self.margin > 1:
            raise InputError(f"the hinge loss is flat from a margin of 1, so it cannot train to {self.margin}")
        if isinstance(self.initial, str):
            raise InputError("initial takes weights from Python, not text")
        self._optimizer()

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self.device = start_jax()
        self.domain, self._rng, self._history = domain, rng, domain.new_history()
        self._first_rng_state = rng.bit_generator.state
        self._first_params = self.initial_params(domain, rng)
        if self.initial is not None:
            self._first_params = self.given_params(self.initial)
        self.params: Params = self._first_params
        self.steps_taken = 0
        self.least_margin = math.inf
        self._optimizer_state: Any = None
        self._unfitted = False
        self._held: tuple[Params, Hypothesis] | None = None

    def update(self, examples: Examples) -> None:
        self._history.append(examples)
        self._unfitted |= len(examples) > 0

    def hypothesis(self) -> Hypothesis:
        if self._unfitted:
            if not self.warm_start:
                self.params, self._optimizer_state = self._first_params, None
            self._fit()
        if self._held is None or self._held[0] is not self.params:
            self._held = self.params, self.to_hypothesis(self.params)
        return self._held[1]

    def _fit(self) -> None:
        if self.steps is None:
            self._descend(self.margin, self.max_steps)
        else:
            self.train(self.steps)

    def train(self, steps: int) -> None:
        """Take a fixed number of steps from the current weights, on all examples so far.

        This replaces the fit that the next call of ``hypothesis`` would have made.

        Args:
            steps: The number of steps.
        """
        self._descend(math.inf, as_count(steps, "steps", 0, MAX_STEPS))

    def pack(self) -> tuple[Fields, Arrays]:
        """Return the options, weights, optimiser state, examples and random state."""
        if not hasattr(self, "params"):
            raise InputError("the learner has not been started, so it has no weights; run a trial with it first")
        self.hypothesis()  # a pending fit is made here, so that reading the file never trains
        data_fields, data_arrays = self._pack_data()
        fields = {
            **data_fields,
            "options": self._packed_options(),
            "has_initial": self.initial is not None,
            "first_rng": self._first_rng_state,
            "rng": self._rng.bit_generator.state,
            "steps_taken": self.steps_taken,
            "least_margin": str(self.least_margin),
        }
        return fields, {
            **named("params", self.params),
            **named("first_params", self._first_params),
            **named("optimizer", jax.tree.leaves(self._optimizer_state)),  # by number: the paths are Optax's own
            **data_arrays,
        }

    @classmethod
    def unpack(cls, fields: Fields, arrays: Arrays, optimizer: Any = None) -> Self:
        """Rebuild a learner from what ``pack`` returned.

        Args:
            fields: The JSON fields from ``pack``.
            arrays: The arrays from ``pack``.
            optimizer: The Optax object, if the learner had one instead of a name. A file cannot hold that object.

        Returns:
            The learner, ready to predict and to train on.
        """
        learner = cls._from_options(fields["options"], optimizer)
        domain, examples = cls._unpack_data(fields, arrays)
        start_jax()
        if fields["has_initial"]:
            learner.initial = learner._stored_initial(arrays)
        learner.check(domain)
        rng = np.random.Generator(_BIT_GENERATORS[fields["rng"]["bit_generator"]]())
        # It starts as the original did, which restores whatever else initial_params drew, such as random features.
        rng.bit_generator.state = fields.get("first_rng") or fields["rng"]
        learner.start(domain, rng)
        rng.bit_generator.state = fields["rng"]
        learner._first_params = filled("first_params", learner.params, arrays)
        learner.params = filled("params", learner.params, arrays)
        learner.initial = learner._first_params if fields["has_initial"] else None
        learner.steps_taken, learner.least_margin = int(fields["steps_taken"]), float(fields["least_margin"])
        learner._history.append(examples)
        if learner.optimizer is not MISSING_OPTIMIZER and "optimizer.0" in arrays:
            fresh = new_optimizer_state(learner._optimizer(), learner.params)
            learner._optimizer_state = stored_optimizer_state(fresh, arrays)
        return learner

    def _pack_data(self) -> tuple[Fields, Arrays]:
        """Return the domain and the examples. A learner on other inputs than bits has its own way."""
        domain = self.domain
        fields = {
            "n_inputs": domain.n_inputs,
            "input_names": domain.input_names,
            "outputs": pack_outputs(domain.output_space),
            "hints": plain_json(domain.hints_taken),
        }
        return fields, named_examples(self._history.examples(), domain.n_inputs or 0, output_space(domain))

    @staticmethod
    def _unpack_data(fields: Fields, arrays: Arrays) -> tuple[Domain, Examples]:
        domain = _stored_domain(fields)
        return domain, stored_examples(arrays, fields["n_inputs"], output_space(domain))

    def _packed_options(self) -> Fields:
        """The options are the dataclass's fields, and the parameters of a subclass's own ``__init__``."""
        names = [*(option.name for option in dataclasses.fields(self) if option.init), *parameters(type(self))]
        if lost := [name for name in names if not hasattr(self, name)]:
            raise InputError(f"to be saved, {type(self).__name__} must keep its option {lost[0]} as self.{lost[0]}")
        options = {name: getattr(self, name) for name in names}
        return options | {"initial": None, "optimizer": self.optimizer if isinstance(self.optimizer, str) else None}

    @classmethod
    def _from_options(cls, stored: Fields, optimizer: Any) -> Self:
        if optimizer is not None and stored["optimizer"] is not None:
            raise InputError(f"it has its own optimizer, {stored['optimizer']!r:.40}, so leave that argument out")
        options = {**stored, "initial": None, "optimizer": stored["optimizer"] or optimizer or MISSING_OPTIMIZER}
        accepted = parameters(cls)
        for name in options.keys() & accepted.keys():
            if isinstance(accepted[name].default, tuple) and isinstance(options[name], list):
                options[name] = tuple(options[name])
        unlisted = {option.name for option in dataclasses.fields(cls)} - accepted.keys()  # by an __init__ of its own
        learner = cls(**{name: value for name, value in options.items() if name not in unlisted})
        vars(learner).update({name: value for name, value in options.items() if name in unlisted})
        return learner

    def _stored_initial(self, arrays: Arrays) -> Any:
        """Return an ``initial`` with the shapes of the stored weights, where the options do not fix those."""
        return None

    def _training_set(self, examples: Examples) -> tuple[TrainingSet, int]:
        """The padded rows, and how many of them are real."""
        return padded(self.encode(examples.inputs), output_space(self.domain).to_bits(examples.labels)), len(examples)

    def _noisy_apply(self) -> NoisyApply | None:
        return None

    def _descend(self, margin: float, max_steps: int, rows: tuple[TrainingSet, int] | None = None) -> None:
        examples = self._history.examples()
        if len(examples) == 0:
            raise InputError("there are no examples to train on; give some with update")
        data, n_rows = rows or self._training_set(examples)
        batch_size = int(self.batch_size) if n_rows > self.batch_size else None
        recipe = Recipe(self.apply, self._loss(), self._optimizer(), batch_size, self._noisy_apply())
        if self._optimizer_state is None:
            self._optimizer_state = new_optimizer_state(recipe.optimizer, self.params)
        fit = Fit(
            n_examples=np.array(n_rows, np.int32),
            margin=np.array(margin, np.float32),
            max_steps=np.array(max_steps, np.int32),
            seed=np.array(self._rng.integers(1 << 31), np.int32),
        )
        last = descend(recipe, self.params, self._optimizer_state, data, fit)
        if math.isnan(least_margin := float(last.least_margin)):
            raise InputError(
                f"training diverged: the weights or outputs were NaN or infinite after {int(last.steps)} steps on "
                f"{len(examples)} examples; try a smaller learning_rate"
            )
        self.params, self._optimizer_state, self.least_margin = last.params, last.optimizer_state, least_margin
        self.steps_taken += int(last.steps)
        self._unfitted = False

    def _trains_symmetrically(self) -> bool:
        """Whether training keeps the symmetries of ``initial_params``."""
        return self.initial is None and self.optimizer in _EVEN_HANDED

    def _loss(self) -> Loss:
        return _LOSSES[self.loss]

    def _optimizer(self) -> optax.GradientTransformation:
        if isinstance(self.optimizer, str):
            return named_optimizer(self.optimizer, self.learning_rate, self.weight_decay)
        if not isinstance(self.optimizer, optax.GradientTransformation):
            raise InputError(f"optimizer must be a name, or an object such as optax.adam(0.01), not {self.optimizer!r}")
        if self.weight_decay is not None:
            raise InputError("weight_decay goes with an optimizer's name; an object brings its own")
        return self.optimizer


def output_space(domain: Domain) -> BitCoded:
    """Return the domain's output space, for each bit of which a network gives one score."""
    if not isinstance(domain.output_space, BitCoded):
        raise InputError(f"it learns outputs that are bits or classes, not {domain.output_space}")
    return domain.output_space


def count_outputs(domain: Domain) -> int:
    """Return the number of scores that a network gives for one input."""
    return len(output_space(domain).bit_names)


def _stored_domain(fields: Fields) -> Domain:
    check_input_count(fields["n_inputs"])
    inputs, outputs, names = Bits(fields["n_inputs"]), unpack_outputs(fields.get("outputs")), fields["input_names"]
    history = inputs.new_history(outputs)
    return Domain(
        inputs.size, names and tuple(names), fields["hints"], history, input_space=inputs, output_space=outputs
    )
