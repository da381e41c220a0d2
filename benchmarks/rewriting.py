"""Rewrites a .bench circuit into another of the same function that shares few of its gates."""

import random
import re
from functools import reduce


def rewritten(bench: str, seed: int = 0) -> str:
    """Split the circuit on its first input, and build both halves from two-input NANDs in a shuffled order."""
    rng, lines = random.Random(seed), []
    inputs, outputs = (re.findall(rf"^{port}\((\w+)\)", bench, re.MULTILINE) for port in ("INPUT", "OUTPUT"))
    gates = {name: rest for name, *rest in re.findall(r"^(\w+) *= *(\w+)\((.*)\)", bench, re.MULTILINE)}

    def nand(a: str, b: str) -> str:
        lines.append(f"n{len(lines)} = NAND({a}, {b})")
        return f"n{len(lines) - 1}"

    def inverted(a: str) -> str:
        return nand(a, a)

    combine = {
        "and": lambda a, b: inverted(nand(a, b)),
        "or": lambda a, b: nand(inverted(a), inverted(b)),
        "xor": lambda a, b: nand(nand(a, both := nand(a, b)), nand(b, both)),
    }

    def wire(name: str, made: dict[str, str]) -> str:
        if name not in made:
            kind, operands = gates[name][0].lower(), [wire(own, made) for own in re.findall(r"\w+", gates[name][1])]
            rng.shuffle(operands)
            value = reduce(combine.get(kind.replace("n", "", 1) if kind != "and" else kind), operands)
            made[name] = inverted(value) if kind in ("not", "nand", "nor", "xnor") else value
        return made[name]

    split = inputs[0]
    true = nand(split, inverted(split))
    low, high = ({name: name for name in inputs} | {split: constant} for constant in (inverted(true), true))
    roots = [nand(nand(split, wire(name, high)), nand(inverted(split), wire(name, low))) for name in outputs]
    ports = [f"INPUT({name})" for name in inputs] + [f"OUTPUT({name})" for name in outputs]
    return "\n".join(
        [*ports, *lines, *(f"{name} = BUFF({root})" for name, root in zip(outputs, roots, strict=True)), ""]
    )
