"""How fast the logic transformer trains on a CPU, against a plain JAX loop on the same model in the same run.

Run it under ``taskset`` to choose the cores. With ``--cpu-time`` it counts processor time, for a busy machine.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import optax
from harness import best_of, finish, report

import teachsim
from teachsim.agents.neural.runtime import start_jax
from teachsim.agents.neural.tokens.batches import joined
from teachsim.agents.neural.tokens.learner import LogicTransformer
from teachsim.agents.neural.transformer_model import Attention, Decoder, cpu_attention, standard_attention
from teachsim.logic.domain import TracedExamples
from teachsim.logic.vocabulary import PAD, lengths

STEPS, REPEATS = 50, 3
Training = Callable[[], object]


def plain_learner() -> LogicTransformer:
    return LogicTransformer("cpu", lookback=0, key_norm=False, optimizer="adamw")


def ours(learner: LogicTransformer, task: teachsim.Task, examples: TracedExamples) -> Training:
    """It includes the making of batches from the examples, which the baselines are spared."""
    learner.start(teachsim.Domain(None, tokens=task.tokens), np.random.default_rng(0))

    def train() -> object:
        learner.update(examples)
        return jax.block_until_ready(learner.state)

    return train


def baseline(model: Decoder, attention: Attention, batches: list[tuple[Any, Any]]) -> Training:
    """One jitted step of AdamW with clipping, as in NanoDO, on batches that are on the device already."""
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(0.004, b2=0.98, weight_decay=0.05))

    def loss(model: Decoder, tokens: Any, predicted: Any) -> Any:
        logits = model(tokens[:, :-1], attention=attention)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:])
        return (losses * predicted[:, 1:]).sum() / predicted.sum()

    @partial(jax.jit, donate_argnums=0)
    def step(state: Any, tokens: Any, predicted: Any) -> Any:
        model, moments = state
        updates, moments = optimizer.update(jax.grad(loss)(model, tokens, predicted), moments, model)
        return optax.apply_updates(model, updates), moments

    state, batches = jax.tree.map(jax.numpy.array, (model, optimizer.init(model))), jax.device_put(batches)

    def train() -> object:
        nonlocal state
        for batch in batches:
            state = step(state, *batch)
        return jax.block_until_ready(state)

    return train


def padded_and_unpadded(examples: TracedExamples) -> list[list[tuple[Any, Any]]]:
    """Batches padded to the longest problem, and as many that are filled with tokens up to the mean length."""
    sizes = lengths(examples.inputs) + lengths(examples.traces)
    tokens, asked = joined(examples.inputs, examples.traces, len(examples), int(sizes.max()))
    predicted, is_token = (np.arange(tokens.shape[1]) >= asked[:, None]) & (tokens != PAD), tokens != PAD
    filled = [np.resize(array[is_token], (len(examples), round(sizes.mean()))) for array in (tokens, predicted)]
    return [
        list(zip(*(np.split(array, STEPS) for array in pair), strict=True)) for pair in ((tokens, predicted), filled)
    ]


def seconds_of(train: Training) -> float:
    return best_of(1, train, time.process_time if "--cpu-time" in sys.argv else time.perf_counter)[0]


def main() -> None:
    start_jax()
    task, settings = teachsim.make_task("logic:preset=cpu"), plain_learner().settings
    examples = task.examples(task.sample(STEPS * settings.batch_size, np.random.default_rng(0), "rp-by-depth"))
    model = Decoder(settings.architecture(len(task.tokens)), np.random.default_rng(0))
    padded, unpadded = padded_and_unpadded(examples)
    trainings = {
        "plain": ours(plain_learner(), task, examples),
        "preset": ours(LogicTransformer("cpu"), task, examples),
        "unpadded": baseline(model, standard_attention, unpadded),
        "unpadded, with our attention": baseline(model, cpu_attention, unpadded),
        "padded": baseline(model, standard_attention, padded),
    }
    # They take turns, so that a busy moment falls on all alike. The first turn compiles.
    turns = [{name: seconds_of(train) for name, train in trainings.items()} for _ in range(1 + REPEATS)][1:]
    rates = {name: len(examples) / min(turn[name] for turn in turns) for name in trainings}
    mean, longest = (batches[0][0].shape[1] for batches in (unpadded, padded))
    print(
        f"        a plain JAX loop, in problems a second: {rates['padded']:,.0f} padded to {longest} tokens; "
        f"{rates['unpadded']:,.0f} on {mean} tokens with no padding, or "
        f"{rates['unpadded, with our attention']:,.0f} with teachsim's attention in place of JAX's"
    )
    best = max(rates["unpadded"], rates["unpadded, with our attention"])
    for name, what in (("plain", "plain training"), ("preset", "the cpu preset, with its lookback and Muon")):
        figure = f"{rates[name]:,.0f} problems a second, {rates[name] / best:.2f}x the faster loop with no padding"
        report(what, f"{figure} and {rates[name] / rates['padded']:.1f}x the padded one", "1x", rates[name] >= best)


if __name__ == "__main__":
    main()
    finish()
