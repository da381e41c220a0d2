"""The transformer as a learner of logic tasks."""

import json
import os
from copy import copy
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

import jax
import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.learner import Arrays, Domain, Fields, Learner
from teachsim.logic.chaining import longest_trace, solve_rows
from teachsim.logic.domain import TracedExamples
from teachsim.logic.model import direct_outputs
from teachsim.logic.vocabulary import KEYWORDS, PAD, Rows, Vocabulary, fitted
from teachsim.models.saving import save_learner

from ..arrays import filled, named, stored_optimizer_state
from ..runtime import start_jax
from ..transformer_model import Decoder
from .batches import Passes, bucket, joined
from .checkpoints import Checkpoints
from .cpu_gradient import suits_kernel
from .hypothesis import DecoderModel
from .journalled_model import JournalledModel
from .resumable import ResumableWeights
from .settings import PRESETS, Optimizer, Settings
from .trainer import State, Trainer

CHECKPOINT_STEPS = 1000
Mode = Literal["trace", "direct"]
LossOn = Literal["output", "all"]
Dtype = Literal["auto", "float32", "bfloat16"]


class LogicTransformer(Learner):
    """What transformer means on a logic task: it writes a reasoning trace and the answer, or the answer alone.

    It trains on each problem once, as soon as a batch is full. Its hypothesis has the methods ``write``, which
    continues problems token by token, and ``answers``.

    Args:
        preset: The model's size and training recipe. It gives the defaults of ``problems`` and all later options.
        mode: Whether the model writes a ``trace`` before its answer, or gives a ``direct`` answer.
        loss: Whether the loss covers only the ``output``, or ``all`` tokens, including those of the problem.
        dtype: The type in which training computes. ``auto`` is bfloat16 on an accelerator that has it, and otherwise
            float32. The weights are always kept in float32.
        checkpoints: A folder to keep checkpoints in. A trial that is run again takes up the training where it stopped.
        problems: The planned number of problems. It is the length of the learning rate's schedule, and the trial's
            default budget.
        depth: The number of blocks.
        width: The size of a token's vector. It must be a multiple of twice ``heads``.
        heads: The number of attention heads.
        mlp_width: The number of hidden units in a block's MLP.
        lookback: Each block first adds this many earlier tokens to a token, with a learned weight for each feature.
        key_norm: Whether attention's queries and keys are scaled to a fixed length.
        optimizer: ``adamw``, or ``muon``, which trains the blocks' matrices with Muon and the other weights with Adam.
        batch_size: The number of problems in a step.
        learning_rate: The learning rate at the peak of its schedule.
        warmup_steps: The number of steps over which the learning rate rises to that peak.
        weight_decay: The weight decay, which is applied apart from the gradient as in AdamW.
    """

    needs = frozenset({"logic"})
    streaming = True

    def __init__(
        self,
        preset: Literal["quick", "cpu", "large", "paper"] = "quick",
        mode: Mode = "trace",
        loss: LossOn = "output",
        dtype: Dtype = "auto",
        checkpoints: str | None = None,
        problems: int | None = None,
        depth: int | None = None,
        width: int | None = None,
        heads: int | None = None,
        mlp_width: int | None = None,
        lookback: int | None = None,
        key_norm: bool | None = None,
        optimizer: Optimizer | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        warmup_steps: int | None = None,
        weight_decay: float | None = None,
    ) -> None:
        for name, choice, choices in (
            ("preset", preset, tuple(PRESETS)),
            ("mode", mode, get_args(Mode)),
            ("loss", loss, get_args(LossOn)),
            ("dtype", dtype, get_args(Dtype)),
        ):
            if choice not in choices:
                raise unknown(name, str(choice), choices)
        self.settings = PRESETS[preset].changed(
            problems=problems,
            depth=depth,
            width=width,
            heads=heads,
            mlp_width=mlp_width,
            lookback=lookback,
            key_norm=key_norm,
            optimizer=optimizer,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup_steps=warmup_steps,
            weight_decay=weight_decay,
        )
        self.mode, self.loss, self.dtype = mode, loss, dtype
        self.planned_samples = self.settings.problems
        self._folder = None if checkpoints is None else os.path.expanduser(checkpoints)

    def check(self, domain: Domain) -> None:
        self.settings.architecture(len(domain.tokens or ()))
        if self._folder is not None:
            Checkpoints.prepare(self._folder)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        assert domain.tokens is not None
        self.device = start_jax()
        self.domain, self.vocabulary = domain, Vocabulary(domain.tokens[len(KEYWORDS) :])
        passes = Passes(4, bucket, may_pack=self.settings.lookback == 0, may_use_kernel=suits_kernel(self.settings))
        self.trainer = Trainer(self.settings, passes, self.dtype, self.settings.width // self.settings.heads)
        seed = int(rng.integers(1 << 62))
        state = self.trainer.start(Decoder(self.settings.architecture(len(domain.tokens)), np.random.default_rng(seed)))
        self._weights: State | ResumableWeights = state
        self.steps_taken = 0
        self.waiting: TracedExamples | None = None
        """The problems that it has received and not yet trained on."""
        if self._folder is not None:
            identity = json.dumps([self.description(), seed, self.device, self.trainer.dtype])
            checkpoints = Checkpoints(self._folder, partial(self._save, self.vocabulary))
            self._weights = ResumableWeights(state, identity, checkpoints, self._trained)

    @property
    def state(self) -> State:
        """The weights and the optimiser's state."""
        return self._weights if isinstance(self._weights, State) else self._weights.state()

    def description(self) -> dict[str, Any]:
        options = {"mode": self.mode, "loss": self.loss, "dtype": self.dtype}
        return {"options": options, "settings": asdict(self.settings), "words": self.vocabulary.words}

    def update(self, examples: Examples) -> None:
        if not isinstance(examples, TracedExamples):
            raise InputError("it needs a logic task's own examples, from task.examples(inputs), which carry the traces")
        if max(examples.inputs.max(initial=0), examples.traces.max(initial=0)) >= len(self.vocabulary.tokens):
            raise InputError(f"the examples use more words than the model's {len(self.vocabulary.words)}")
        self.waiting = examples if self.waiting is None else self.waiting.followed_by(examples)
        size = self.settings.batch_size
        if self._folder is None:
            self._train(len(self.waiting) // size)
            return
        # Whole stretches only, since a stretch that is already on disk can then be skipped.
        while (steps := CHECKPOINT_STEPS - self.steps_taken % CHECKPOINT_STEPS) * size <= len(self.waiting):
            self._train(steps)

    def hypothesis(self) -> DecoderModel:
        if self.waiting is not None:
            self._train(len(self.waiting) // self.settings.batch_size)
        if isinstance(self._weights, State):
            return DecoderModel(self._weights.params, self.vocabulary, self.mode == "trace")
        return JournalledModel(self._weights, self.vocabulary, self.mode == "trace")

    def pack(self) -> tuple[Fields, Arrays]:
        """Return the settings, weights and optimiser state, and the problems that wait for a full batch."""
        if not hasattr(self, "_weights"):
            raise InputError("the learner has not been started, so it has no weights; run a trial with it first")
        return {**self.description(), "steps_taken": self.steps_taken}, {
            **named("params", self.state.params),
            **named("optimizer", jax.tree.leaves(self.state.optimizer)),
            "waiting": np.zeros((0, 1), np.int16) if self.waiting is None else self.waiting.inputs,
        }

    @classmethod
    def unpack(cls, fields: Fields, arrays: Arrays) -> Self:
        learner = cls(**{name: fields["options"][name] for name in ("mode", "loss", "dtype")})
        learner.settings = Settings(**fields["settings"])
        learner.planned_samples, tokens = learner.settings.problems, Vocabulary(tuple(fields["words"])).tokens
        learner.start(Domain(None, tokens=tokens), np.random.default_rng(0))
        params, fresh = learner.state
        stored = State(filled("params", params, arrays), stored_optimizer_state(fresh, arrays) or fresh)
        learner._weights, learner.steps_taken = learner.trainer.placed(stored), int(fields["steps_taken"])
        if len(arrays["waiting"]):
            learner.waiting = _solved(arrays["waiting"], len(tokens))
        return learner

    def _train(self, steps: int) -> None:
        if steps == 0 or self.waiting is None:
            return
        size, first = self.settings.batch_size, self.steps_taken
        due, self.waiting = self.waiting[: steps * size], self.waiting[steps * size :]
        self.steps_taken += steps
        outputs = due.traces if self.mode == "trace" else direct_outputs(due.labels)
        if isinstance(self._weights, State):
            self._weights = self._trained(self._weights, first, due.inputs, outputs)
        else:
            self._weights = self._weights.after(due.inputs, outputs, size)

    def _trained(self, state: State, first_step: int, prompts: Rows, outputs: Rows) -> State:
        size = self.settings.batch_size
        for step in range(len(prompts) // size):
            batch = slice(step * size, (step + 1) * size)
            tokens, asked = joined(prompts[batch], outputs[batch], size, prompts.shape[1] + outputs.shape[1])
            is_after = np.arange(tokens.shape[1]) >= (1 if self.loss == "all" else asked[:, None])
            state = self.trainer.step(state, first_step + step, tokens, is_after & (tokens != PAD))[0]
        return state

    def _save(self, vocabulary: Vocabulary, state: State, steps: int, path: Path) -> None:
        """Write the learner as it was at some step. It may have gone on since, or have been started again."""
        earlier = copy(self)
        earlier.vocabulary, earlier._weights, earlier.steps_taken, earlier.waiting = vocabulary, state, steps, None
        save_learner(earlier, path)


def _solved(stored: Rows, n_tokens: int) -> TracedExamples:
    """Work out the labels and traces of stored problems, which the file leaves out."""
    prompts = fitted(stored, stored.shape[-1], n_tokens)
    if not (sizes := solve_rows(prompts, n_tokens)).predicates.all():
        raise InputError("its waiting problems are damaged")
    solved = solve_rows(prompts, n_tokens, int(longest_trace(sizes.predicates, sizes.rules).max()))
    return TracedExamples(prompts, solved.labels, solved.traces)
