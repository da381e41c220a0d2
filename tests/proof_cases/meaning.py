"""What a claim means, by brute force in fractions. It takes JSON as Python's own reader gives it."""

import itertools
import json
import re
from fractions import Fraction
from functools import cache

import numpy as np
from flint import fmpq

from helpers import exact_labels, threshold_functions


def cube(n):
    return list(itertools.product((0, 1), repeat=n))


def exact(number):
    return number if isinstance(number, int) else fmpq(*Fraction(number).as_integer_ratio())


def affine(values, weights, bias):
    return [sum(v * row[j] for v, row in zip(values, weights, strict=True)) + b for j, b in enumerate(bias)]


def matrix(rows):
    return [list(map(exact, row)) for row in rows]


def formula_values(text, known, size):
    """Python evaluates it, on integers that hold a bit for each input."""
    pieces = {"!": "~", "1": "(-1)", "0": "0", **{sign: sign for sign in "&|^()"}}
    tokens = re.findall(r'"(?:\\.|[^"])*"|[^\s!&|^()"]+|\S', text)
    code = " ".join(pieces.get(t) or str(known[json.loads(t) if t[0] == '"' else t]) for t in tokens)
    return eval(code) % (1 << size)


def tables(source, bits):
    """For each output, its value on every input in order."""
    rows = cube(len(bits))
    known = {name: sum(row[i] << k for k, row in enumerate(rows)) for i, name in enumerate(bits)}
    for name, text in source.get("gates", []):
        known[name] = formula_values(text, known, len(rows))
    return [table(part, rows, known) for part in source.get("outputs", [source])]


def table(source, rows, known):
    if "formula" in source:
        packed = formula_values(source["formula"], known, len(rows))
        return [packed >> k & 1 for k in range(len(rows))]
    if "diagram" in source:
        return [walk(source["diagram"], known, k) for k in range(len(rows))]
    if "table" in source:
        return list(map(int, source["table"]))
    if "ones" in source:
        return [int("".join(map(str, row)) in source["ones"]) for row in rows]
    given = source.get("layers") or [{"weights": [[w] for w in source["weights"]], "bias": [source["bias"]]}]
    layers = [(matrix(layer["weights"]), list(map(exact, layer["bias"]))) for layer in given]
    return [int(score(layers, row) >= 0) for row in rows]


def score(layers, values):
    for weights, bias in layers:
        values = affine([max(value, 0) for value in values], weights, bias)
    return values[0]


def walk(nodes, known, k):
    place = len(nodes) + 1
    while place > 1:
        name, *branches = nodes[place - 2]
        place = branches[known[name] >> k & 1]
    return place


@cache
def halfspaces(n):
    return [exact_labels(weights, bias, np.array(cube(n))).tolist() for weights, bias in threshold_functions(n)]


def machine(source):
    """The start, and a function that takes a step. Each gives a state and an output."""
    places = {symbol: place for place, symbol in enumerate(source["alphabet"])}
    if "sign_rnn" in source:
        step = cache(lambda state, place: rnn_step(source, state, place))
        return step((0,) * len(source["recurrent"]), len(places)), lambda state, symbol: step(state, places[symbol])

    def automaton_step(state, symbol):
        following, outputs = source["transitions"][state][places[symbol]], source["outputs"]
        return following, str(outputs[state][places[symbol]] if source["automaton"] == "mealy" else outputs[following])

    return (0, str(source["outputs"][0])), automaton_step


def rnn_step(source, state, place):
    hidden = [max(z, 0) for z in affine(state, matrix(source["recurrent"]), map(exact, source["embedding"][place]))]
    signs = affine(hidden, matrix(source["to_state"]), map(exact, source["state_bias"]))
    scores = affine(hidden, matrix(source["to_output"]), map(exact, source["output_bias"]))
    best = min(range(len(scores)), key=lambda k: (-scores[k], k))
    return tuple(1 if z >= 0 else -1 for z in signs), str(source["outputs"][best])


def is_mealy(source):
    return source.get("automaton", source.get("sign_rnn")) == "mealy"


def runner(source):
    """A function from a word to the state that it ends in and its label."""
    start, step = machine(source)

    def run(word):
        (state, output), outputs = start, []
        for symbol in word:
            state, output = step(state, symbol)
            outputs.append(output)
        return state, outputs if is_mealy(source) else output

    return run


def holds_on_words(scope, task, model):
    """Try whole words. Once two of them leave everything in the same place, only the first is extended."""
    predict = runner(model)
    if "words" in task:
        return all(predict(w)[1] == (list(map(str, y)) if is_mealy(model) else str(y)) for w, y in task["words"])
    label, contains = runner(task), runner(scope["domain"]) if scope["domain"] else lambda word: (0, "1")
    seen = set()
    for word in (words := [()]):
        (own, wanted), (its, given), (place, inside) = label(word), predict(word), contains(word)
        if inside == "1" and wanted != given:
            return False
        if (key := (own, its, place, wanted != given)) not in seen and len(word) != scope["max_length"]:
            seen.add(key)
            words += [(*word, symbol) for symbol in scope["alphabet"]]
    return True


def holds(claim):
    scope, task, model = claim["scope"], claim["task"], claim["model"]
    if "alphabet" in scope:
        return holds_on_words(scope, task, model)
    targets = tables(task, scope["bits"])
    domains = tables(scope["domain"], scope["bits"]) if scope["domain"] else [[1] * len(t) for t in targets]

    def fits(values, target, domain):
        return all(a == b for a, b, cares in zip(values, target, domain, strict=True) if cares)

    if claim["statement"] == "unrealizable":
        return not any(fits(values, targets[0], domains[0]) for values in halfspaces(len(scope["bits"])))
    return all(itertools.starmap(fits, zip(tables(model, scope["bits"]), targets, domains, strict=True)))
