"""A learner that trains a user's PyTorch module with their optimiser."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.extras import import_extra
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Arrays, Domain, Fields, Learner
from teachsim.core.numbers import as_count
from teachsim.core.spaces import BitCoded, Space
from teachsim.core.specs import parameters as options_of
from teachsim.sequences.words import OutputWords, Words

_STEPS_BETWEEN_CHECKS = 10


@dataclass(kw_only=True, eq=False)
class TorchLearner(Learner):
    """A learner of bits or words that trains your PyTorch module. Subclass it, and write ``make_module``.

    After new examples, the learner goes on from its last weights, and trains until the right output of every example so
    far leads by ``margin``. The trial's seed fixes the first weights, the batches and the dropout. If your subclass is
    a dataclass too, its fields become further options of its spec. This class needs the extra ``torch``.

    Args:
        learning_rate: The learning rate of the default optimiser, Adam.
        margin: When to stop training. Each bit's logit must be at least this far on the right side of 0, and the right
            class must lead the others by at least this much.
        max_steps: The most training steps after each batch of examples.
        batch_size: While there are at most this many examples, a step uses them all. With more, a step draws this many
            at random.
        threads: The number of threads that PyTorch trains on. It is fixed because sums round differently with another
            number.
    """

    learning_rate: float = 0.01
    margin: float = 1.0
    max_steps: int = 2000
    batch_size: int = 4096
    threads: int = 1

    offers = frozenset({"bits", "classes", "words", "scores"})

    @abstractmethod
    def make_module(self, n_inputs: int, n_outputs: int) -> Any:
        """Build the module to train.

        Args:
            n_inputs: On a task of bits, the number of bits. The module then gets a float tensor with a row of 0 and 1
                for each input. On a task of words, the number of different tokens. The module then gets an integer
                tensor with a row for each word, which holds a start token and then the symbols' numbers. The words of a
                batch are equally long.
            n_outputs: The number of logits that the module must give for an input: one for each bit of the output, or
                one for each class. On words it may give them for every token, and must do so if the task has an output
                for each symbol.

        Returns:
            A new ``torch.nn.Module``.
        """

    def make_optimizer(self, parameters: Any) -> Any:
        """Build the optimiser. Override this method to use another one than Adam.

        Args:
            parameters: The module's parameters.

        Returns:
            A new ``torch.optim.Optimizer`` for those parameters.
        """
        return import_extra("torch", "torch").optim.Adam(parameters, lr=self.learning_rate)

    def __post_init__(self) -> None:
        import_extra("torch", "torch")
        for name, least in (("max_steps", 0), ("batch_size", 1), ("threads", 1)):
            as_count(getattr(self, name), name, least)
        if not (0 < self.learning_rate < np.inf and 0 < self.margin < np.inf):
            raise InputError("learning_rate and margin must be numbers above 0")

    def check(self, domain: Domain) -> None:
        if not (
            isinstance(domain.input_space, Bits | Words) and isinstance(domain.output_space, BitCoded | OutputWords)
        ):
            raise InputError("it learns from bits or from words")

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        from teachsim.models.pytorch.modules import floats_like

        inputs, outputs = domain.input_space, domain.output_space
        self.domain, self._rng, self._history, self._unfitted = domain, rng, domain.new_history(), False
        n_inputs = len(inputs.alphabet) + 1 if isinstance(inputs, Words) else domain.n_inputs or 0
        n_outputs = len(outputs.bit_names) if isinstance(outputs, BitCoded) else len(getattr(outputs, "alphabet", ()))
        with self._seeded() as torch:
            self.module = self.make_module(n_inputs, n_outputs)
            if not isinstance(self.module, torch.nn.Module):
                raise InputError(f"make_module must return a torch.nn.Module, not {type(self.module).__name__}")
        self.optimizer = self.make_optimizer(self.module.parameters())
        self.device = floats_like(self.module).device.type

    def update(self, examples: Examples) -> None:
        self._history.append(Examples(examples.inputs, examples.labels))
        self._unfitted |= len(examples) > 0

    def hypothesis(self) -> Hypothesis:
        from teachsim.models.pytorch.modules import learned_hypothesis

        if self._unfitted:
            with self._seeded() as torch:
                self._fit(torch, self._history.examples())
            self._unfitted = False
        return learned_hypothesis(self.module, self.domain.output_space, cast(Space, self.domain.input_space))

    @contextmanager
    def _seeded(self) -> Iterator[Any]:
        """PyTorch's own random state and threads are put back afterwards, so that trials do not affect each other."""
        torch = import_extra("torch", "torch")
        threads = torch.get_num_threads()
        with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
            try:
                torch.manual_seed(int(self._rng.integers(1 << 63)))
                torch.set_num_threads(self.threads)
                yield torch
            finally:
                torch.set_num_threads(threads)

    def _fit(self, torch: Any, examples: Examples) -> None:
        from teachsim.models.pytorch.margins import Margins

        everything = Margins(self.module, self.domain, examples)
        for step in range(self.max_steps):
            if step % _STEPS_BETWEEN_CHECKS == 0:
                self.module.eval()
                with torch.no_grad():
                    if bool((everything() >= self.margin).all()):
                        break
                self.module.train()
            batch = everything
            if len(examples) > self.batch_size:
                drawn = self._rng.integers(len(examples), size=self.batch_size)
                batch = Margins(self.module, self.domain, examples[drawn])
            self.optimizer.step(lambda batch=batch: self._loss(torch, batch))

    def _loss(self, torch: Any, margins: Any) -> Any:
        """The cross-entropy, with its gradients. It is a closure for the optimiser, since L-BFGS needs one."""
        self.optimizer.zero_grad()
        (loss := torch.nn.functional.softplus(-margins()).mean()).backward()
        return loss

    def pack(self) -> tuple[Fields, Arrays]:
        from teachsim.models.pytorch.packing import pack_domain, pack_examples, pack_state

        arrays: Arrays = {}
        if lost := [name for name in options_of(type(self)) if not hasattr(self, name)]:
            raise InputError(f"the learner cannot be saved unless it keeps its option {lost[0]} as self.{lost[0]}")
        return {
            "options": {name: getattr(self, name) for name in options_of(type(self))},
            "domain": pack_domain(self.domain),
            "examples": pack_examples(self.domain, self._history.examples()),
            "state": pack_state([self.module.state_dict(), self.optimizer.state_dict()], arrays),
            "rng": self._rng.bit_generator.state,
            "unfitted": self._unfitted,
        }, arrays

    @classmethod
    def unpack(cls, fields: Fields, arrays: Arrays) -> Self:
        learner = cls(**fields["options"])
        from teachsim.models.pytorch.packing import unpack_domain, unpack_examples, unpack_state

        learner.start(domain := unpack_domain(fields["domain"]), rng := np.random.default_rng(0))
        weights, optimizer = unpack_state(fields["state"], arrays)
        try:
            learner.module.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(
                f"its weights do not fit what make_module builds: {' '.join(str(error).split())}"
            ) from None
        learner.optimizer.load_state_dict(optimizer)
        learner.update(unpack_examples(domain, fields["examples"]))
        rng.bit_generator.state, learner._unfitted = fields["rng"], bool(fields["unfitted"])
        return learner
