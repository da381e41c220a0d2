"""Random tasks and models on bits. Most pairs are equal, or differ in a single input, and many scores are exactly 0."""

from fractions import Fraction

import numpy as np

from proof_cases.meaning import cube, tables
from teachsim import Bits, CubeTask
from teachsim.core.per_output import PerOutput
from teachsim.cube.functions.obdd import Obdd
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.tasks.listed import ListedTask
from teachsim.cube.tasks.outputs import SeveralOutputs
from teachsim.models.model_json import model_from_json

NAMES = ["a", "b", "g1", "d[0]", "é", "f", "g", "h"]


def number(rng, style):
    if style == "integers":
        return rng.randint(-2, 2)
    if style == "fractions":
        return str(Fraction(rng.randint(-4, 4), rng.choice([1, 2, 3])))
    return rng.choice([0.1, 0.2, -0.3, 0.5, -0.5, 1e-30, 1e18, -1e18, rng.gauss(0, 1), rng.gauss(0, 1)])


def numbers(rng, style, *shape):
    return [numbers(rng, style, *shape[1:]) for _ in range(shape[0])] if shape else number(rng, style)


def style_of(rng):
    return rng.choice(["integers", "integers", "fractions", "floats"])


def halfspace(rng, bits):
    style = style_of(rng)
    return {"weights": numbers(rng, style, len(bits)), "bias": number(rng, style)}


def network(rng, bits):
    style, widths = style_of(rng), [len(bits), *(rng.randint(1, 3) for _ in range(rng.choice([1, 1, 2, 3]))), 1]
    shapes = zip(widths, widths[1:], strict=False)  # noqa: RUF007
    return {"layers": [{"weights": numbers(rng, style, a, b), "bias": numbers(rng, style, b)} for a, b in shapes]}


def formula(rng, bits):
    """Its parts are reused, so it is written out as a circuit."""
    parts = [*bits, *bits, rng.choice("01")]
    for _ in range(rng.randint(1, 6)):
        operands = [rng.choice(["", "!"]) + rng.choice(parts[-rng.choice([2, 99]) :]) for _ in range(rng.randint(2, 3))]
        parts.append("(" + f" {rng.choice('&|^')} ".join(operands) + ")")
    return {"formula": parts[-1], "inputs": bits}


def any_table(rng, bits):
    return as_table(rng, bits, [rng.getrandbits(1) for _ in range(1 << len(bits))])


def as_table(rng, bits, values):
    return {"table": "".join(map(str, values))}


def as_cover(rng, bits, values):
    rows = [row for row, value in zip(cube(len(bits)), values, strict=True) if value]
    terms = [
        "(" + " & ".join("!" * (1 - bit) + name for bit, name in zip(row, bits, strict=True)) + ")" for row in rows
    ]
    return {"formula": f" {rng.choice('|^')} ".join(terms) or "0", "inputs": bits}


def as_diagram(rng, bits, values):
    nodes = []

    def build(level, part):
        if len(part) == 1:
            return part[0]
        nodes.append([bits[level], build(level + 1, part[: len(part) // 2]), build(level + 1, part[len(part) // 2 :])])
        return len(nodes) + 1

    build(0, values)
    return {"diagram": nodes, "inputs": bits}


def as_network(rng, bits, values):
    """A unit for each input of the rarer label. Positives score exactly 0, and negatives may score just less."""
    rare, small = int(2 * sum(values) < len(values)), rng.choice([1, 2.0**-70])
    rows = [row for row, value in zip(cube(len(bits)), values, strict=True) if value == rare]
    first = [[2 * row[i] - 1 for row in rows] + [0] for i in range(len(bits))]
    last = {"weights": [[small if rare else -small]] * (len(rows) + 1), "bias": [-small if rare else 0]}
    return {"layers": [{"weights": first, "bias": [1 - sum(row) for row in rows] + [0]}, last]}


def pair(rng, bits):
    """A function drawn in one form, and then written in another, perhaps with one value changed."""
    drawn = rng.choice([halfspace, halfspace, network, network, formula, formula, any_table])(rng, bits)
    if "weights" in drawn and rng.random() < 0.5:
        nudge = Fraction(rng.choice([-1, 0, 1]), rng.choice([1, 7, 2**80]))
        other = {
            "weights": [str(3 * Fraction(weight)) for weight in drawn["weights"]],
            "bias": str(3 * Fraction(drawn["bias"]) + nudge),
        }
        return drawn, other
    (values,) = tables(drawn, bits)
    values[rng.randrange(len(values))] ^= rng.random() < 0.4
    other = rng.choice([as_table, as_cover, as_cover, as_diagram, as_diagram, as_network])(rng, bits, values)
    return (drawn, other) if rng.random() < 0.4 else (other, drawn)


def built(source, bits):
    if "table" in source:
        return TruthTable(np.array(list(map(int, source["table"]))))
    if "diagram" in source:
        nodes = [(bits.index(name), low, high) for name, low, high in source["diagram"]]
        return Obdd([(len(bits), 0, 0)] * 2 + nodes, len(nodes) + 1, range(len(bits)), bits)
    return model_from_json(source)


def one_output(rng, bits, target, is_listed):
    """The task, and its domain's source form."""
    domain = any_table(rng, bits) if is_listed else rng.choice([formula, halfspace])(rng, bits)
    if not (is_listed or rng.random() < 0.25) or not any(cared := tables(domain, bits)[0]):
        order = rng.sample(range(len(bits)), len(bits))
        return CubeTask(built(target, bits), input_names=bits, order=order), {"formula": "1"}
    if not is_listed:
        return CubeTask(built(target, bits), domain=built(domain, bits), input_names=bits), domain
    rows, labels = np.array(cube(len(bits)), np.int8), np.array(tables(target, bits)[0])
    return ListedTask(rows[np.equal(cared, 1)], labels[np.equal(cared, 1)], input_names=bits), domain


def case(rng):
    """A task, a model, and the claim that it is exact, as they were drawn and not as teachsim writes them."""
    bits, is_listed = NAMES[: rng.choice([1, 2, 3, 3, 3, 4, 4, 4, 5]) + 3 * (rng.random() < 0.005)], rng.random() < 0.08
    targets, models = zip(*(pair(rng, bits) for _ in range(rng.choice([1] * 10 + [2, 3]))), strict=True)
    parts, domains = zip(*(one_output(rng, bits, target, is_listed) for target in targets), strict=True)
    task, model = parts[0], built(models[0], bits)
    if len(parts) > 1:
        space = Bits(len(parts))
        task, model = SeveralOutputs(parts, space), PerOutput([built(own, bits) for own in models], space)
    scope = {"bits": bits, "domain": {"outputs": domains}}
    claim = {"statement": "exact", "scope": scope, "task": {"outputs": targets}, "model": {"outputs": models}}
    return task, model, claim


def separability_case(rng):
    """A task, and the claim that no halfspace is exact on it."""
    bits = NAMES[: rng.randint(2, 4)]
    target = pair(rng, bits)[0]
    task, domain = one_output(rng, bits, target, rng.random() < 0.1)
    return task, {"statement": "unrealizable", "scope": {"bits": bits, "domain": domain}, "task": target, "model": None}
