"""Brute force that shares no code with the package, and other things that many tests use."""

import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("teachsim", "agents", "envs", "experiments")
INSTALLED_AS = {
    path: "/".join(("teachsim", *path.relative_to(ROOT).parts[folder == "teachsim" :]))
    for folder in FOLDERS
    for path in sorted((ROOT / folder).rglob("*.py"))
}
TINY_LOGIC = "finite-logic:predicates=2,rules=1"
TINY_DRAWN_LOGIC = "logic:preset=quick,max_predicates=2,max_rules=1,words=2,search=64"
TINY_REASONER = "logic-transformer:depth=1,width=32,heads=2,mlp_width=64,batch_size=8"
"""One shape for all tests, so that it is compiled once."""
TINY_WORD_NETWORKS = {
    "discrete-rnn": "discrete-rnn:width=8,max_steps=20,restarts=0",
    "rnn": "rnn:width=8,batch_size=8,max_steps=10",
    "word-transformer": "word-transformer:depth=1,width=8,heads=1,context=4,batch_size=8,max_steps=10",
}


def shared(path):
    """A public data file that lies beside the checkout. The test is skipped where it is absent."""
    file = ROOT.parent / "shared" / "data" / path
    if not file.exists():
        pytest.skip(f"{path} is not here")
    return file


def cube(n_inputs):
    """Every input, in the order of bit strings."""
    return np.array(list(itertools.product((0, 1), repeat=n_inputs)), np.uint8)


def strings(inputs):
    return ["".join(map(str, row)) for row in np.asarray(inputs).tolist()]


def exact_scores(weights, bias, inputs):
    weights, bias = [Fraction(weight) for weight in weights], Fraction(bias)
    return [sum((w for w, bit in zip(weights, row, strict=True) if bit), bias) for row in inputs.tolist()]


def exact_labels(weights, bias, inputs):
    return np.array([score >= 0 for score in exact_scores(weights, bias, inputs)], np.uint8)


def threshold_functions(n_inputs):
    """Weights and a bias for each threshold function of up to 4 inputs. Weights up to 3 in size reach them all."""
    inputs = cube(n_inputs).astype(int)
    found = {}
    for weights in itertools.product(range(-3, 4), repeat=n_inputs):
        sums = inputs @ weights
        for bias in range(-sums.max() - 1, -sums.min() + 1):
            found.setdefault((sums + bias >= 0).tobytes(), (weights, bias))
    return list(found.values())


def ripple_network(m, noise=0.0, seed=0):
    """Layers of a ReLU network that compares two m-bit numbers, with units that cancel and units that do not."""
    rng = np.random.default_rng(seed)
    gap = np.array([2.0**bit for bit in reversed(range(m))] + [-(2.0**bit) for bit in reversed(range(m))])
    slopes = np.concatenate([[1, -1], rng.normal(size=62)])
    first = gap[:, None] * slopes + rng.normal(size=(2 * m, 64)) * noise
    bias = np.concatenate([[0.5, -0.5], slopes[2:] * 0.5 - np.abs(slopes[2:]) * rng.random(62) * 2 ** (m - 1)])
    return [(first, bias), (np.sign(slopes)[:, None] * rng.uniform(0.5, 1, (64, 1)), np.zeros(1))]


def words_up_to(alphabet, longest):
    """Shortest first, and then in the alphabet's order."""
    return [word for length in range(longest + 1) for word in itertools.product(alphabet, repeat=length)]


def brute_label(machine, word, state=0):
    """An automaton's label for a word, read straight from its tables."""
    emitted = []
    for column in map(machine.alphabet.index, word):
        if machine.kind == "mealy":
            emitted.append(machine.outputs[state, column])
        state = machine.transitions[state, column]
    return tuple(emitted) if machine.kind == "mealy" else machine.outputs[state]


def random_automaton(rng, n_states, n_symbols, kind):
    from teachsim.sequences import Automaton

    outputs = rng.choice(["x", "y", "z"] if kind != "dfa" else [0, 1], (n_states, n_symbols)[: 1 + (kind == "mealy")])
    return Automaton("abcdefgh"[:n_symbols], rng.integers(0, n_states, (n_states, n_symbols)), outputs, kind)
