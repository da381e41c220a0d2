"""Claims about functions of bits, and the five kinds of evidence for them."""

from collections.abc import Callable, Iterator
from typing import Any

from .clauses import Clause, error_clauses, refute
from .diagrams import Diagrams, room_to_recurse
from .functions import Block, Circuit, Function, Lookup, Network, Reader
from .gates import TRUE
from .reading import BadFile, Limits, Rejected, TooLarge, afford, fields, items, names, shown, text, whole
from .subcubes import Subcubes

MAX_BITS = 4096
ANY_HALFSPACE = {"any": "halfspace"}
_BLOCK_BITS = 12


class BitClaim:
    """The claim that a model is exact on a task, or that no halfspace is. Only ``check`` proves it."""

    def __init__(self, statement: Any, scope: Any, task: Any, model: Any, limits: Limits) -> None:
        bits, domain, _, outputs = fields(scope, "the scope", "bits", "domain", "arithmetic", optional=("outputs",))
        if len(bits := names(bits, "the bits")) > MAX_BITS:
            raise TooLarge(f"there are more than the limit of {MAX_BITS:,} bits")
        self.size, self._limits, reader = len(bits), limits, Reader(bits, limits)
        self._gates, self._tasks = reader.gates, reader.outputs(task, "the task")
        if statement != "exact" and (model != ANY_HALFSPACE or len(self._tasks) > 1):
            raise BadFile(f"an unrealizable claim has a task of one output, and the model {shown(ANY_HALFSPACE)}")
        self._models = reader.outputs(model, "the model") if statement == "exact" else []
        everywhere: list[Function] = [Circuit(reader.gates, TRUE, "1")] * len(self._tasks)
        self._domains = everywhere if domain is None else reader.outputs(domain, "the domain")
        if len(self._domains) != len(self._tasks) or len(self._models) not in (0, len(self._tasks)):
            raise BadFile("the task, the model and the domain must have the same number of outputs")
        scope = f"all 2^{self.size} inputs of {self.size} bits"
        if domain is not None:
            scope = f"the inputs of {self.size} bits where the domain is 1; all others are don't-cares"
        self.words = {"scope": scope, "bits": shown(bits, 200), "task": _described(self._tasks, task)}
        if outputs is not None:
            self.words["outputs"] = shown(items(outputs, "the outputs", len(self._tasks)), 200)
        self.words |= {"model": _described(self._models, model)} if self._models else {}
        self.words |= {} if domain is None else {"domain": _described(self._domains, domain)}

    def parts(self, output: int) -> tuple[Function, Function, Function]:
        return self._tasks[output], self._models[output], self._domains[output]

    def check(self, evidence: Any) -> None:
        for output, own in enumerate(items(evidence, "the evidence, with an entry for each output,", len(self._tasks))):
            try:
                with room_to_recurse(self.size):
                    self.check_output(output, own)
            except Rejected as fault:
                raise Rejected(f"output {output}: {fault}" if len(self._tasks) > 1 else fault) from None

    def check_output(self, output: int, evidence: Any) -> None:
        methods: dict[str, tuple[Callable[..., None], list[str]]] = {
            "enumeration": (self._enumerate, []),
            "diagrams": (self._compare_diagrams, ["order"]),
            "subcubes": (self._walk_tree, ["order", "tree"]),
            "clauses": (self._refute, ["steps"]),
        }
        methods = methods if self._models else {"convex-combination": (self._combine, ["inputs"])}
        if not isinstance(evidence, dict) or evidence.get("method") not in list(methods):
            raise Rejected(f"the evidence for this claim needs one of the methods {', '.join(methods)}")
        follow, keys = methods[evidence["method"]]
        follow(output, *fields(evidence, "the evidence", "method", *keys)[1:])

    def blocks(self, output: int) -> Iterator[Block]:
        """All inputs, or the domain's own if it lists them. Raises ``TooLarge`` at once if they are too many to try."""
        parts = _, _, domain = self.parts(output)
        rows = sorted(domain.ones) if isinstance(domain, Lookup) and domain.ones is not None else None
        count, size = 1 << self.size if rows is None else len(rows), 1 << min(self.size, _BLOCK_BITS)
        afford(-(-count // size) * sum(part.work(min(size, count)) for part in parts), "enumeration")
        return self._whole_cube() if rows is None else (Block.of(rows[at : at + size]) for at in range(0, count, size))

    def _enumerate(self, output: int) -> None:
        task, model, domain = self.parts(output)
        for block in self.blocks(output):
            self._limits.check()
            if wrong := (task.values(block) ^ model.values(block)) & domain.values(block):
                raise Rejected(f"the model is wrong on the input {block.rows[-wrong.bit_length()][:200]}")

    def _whole_cube(self) -> Iterator[Block]:
        n_low = min(self.size, _BLOCK_BITS)
        low, n_high = Block.of([f"{row:0{n_low}b}" for row in range(1 << n_low)]), self.size - n_low
        for prefix in range(1 << n_high):
            high = [low.true * (prefix >> place & 1) for place in reversed(range(n_high))]
            yield Block(high + low.columns, low.size)

    def _diagrams(self, order: Any) -> Diagrams:
        if len({whole(index, "an input", 0, self.size) for index in items(order, "the order", self.size)}) < self.size:
            raise Rejected("the order must list each input once")
        return Diagrams(order, self._limits)

    def _compare_diagrams(self, output: int, order: Any) -> None:
        diagrams = self._diagrams(order)
        task, model, domain = (part.diagram(diagrams) for part in self.parts(output))
        if diagrams.apply("&", diagrams.apply("^", task, model), domain) != 0:
            raise Rejected("the diagrams of the task and the model differ within the domain")

    def subcubes(self, output: int, order: Any) -> tuple[Subcubes, int]:
        """The bounds on one output of the model, and about how many steps it takes to compute one."""
        task, model, domain = self.parts(output)
        if not isinstance(model, Network):
            raise Rejected("subcubes are evidence only for a halfspace or a ReLU network")
        later = sum(len(layer) * len(layer[0][0]) for layer in model.layers[1:])
        work = 4 * (model.n_weights + later * self.size)
        return Subcubes(task, domain, model, self._diagrams(order)), work

    def _walk_tree(self, output: int, order: Any, tree: Any) -> None:
        """In depth-first order, "s" splits a subcube on the next input, and "b" says that its bounds settle it."""
        subcubes, work = self.subcubes(output, order)
        afford(text(tree, "the tree", "sb").count("b") * work, "the tree of subcubes")
        waiting: list[tuple[int, ...]] = [()]
        for letter in tree:
            self._limits.check()
            if not waiting or (letter == "s" and len(waiting[-1]) == self.size):
                raise Rejected("the tree goes on past the cube")
            prefix = waiting.pop()
            if letter == "s":
                waiting += [(*prefix, 1), (*prefix, 0)]
            elif not subcubes.is_right(prefix):
                inputs = f"the inputs that start with {shown(prefix)} in the tree's order" if prefix else "all inputs"
                raise Rejected(f"the bounds on the model's score do not show that it is right on {inputs}")
        if waiting:
            raise Rejected("the tree leaves a part of the cube out")

    def clauses(self, output: int) -> list[Clause]:
        if len(wires := [part.wire for part in self.parts(output) if isinstance(part, Circuit)]) < 3:
            raise Rejected("clauses are evidence only for formulas, circuits and diagrams")
        return error_clauses(self._gates, *wires)

    def _refute(self, output: int, steps: Any) -> None:
        refute(self.clauses(output), steps, self._limits)

    def _combine(self, output: int, inputs: Any) -> None:
        """Check that a weighted mean of positives equals a weighted mean of negatives.

        No halfspace is then exact, since it would have to score that point both below 0 and at least 0.
        """
        balance = [0] * (self.size + 1)
        for entry in items(inputs, "the inputs"):
            self._limits.check()
            row, weight = items(entry, "a weighted input", 2)
            block = Block.of([text(row, "an input", "01", self.size)])
            if not self._domains[output].values(block):
                raise Rejected(f"the input {row[:200]} is a don't-care")
            signed = whole(weight, "the weight of an input", 1, 1 << 8192) * (
                1 if self._tasks[output].values(block) else -1
            )
            balance = [total + signed * int(bit) for total, bit in zip(balance, row + "1", strict=True)]
        if any(balance):
            raise Rejected("the weighted mean of the positives is not that of the negatives")


def _described(outputs: list[Function], source: Any) -> str:
    kinds = ", or ".join(list(dict.fromkeys(output.words for output in outputs))[:5])
    return (kinds if len(outputs) == 1 else f"{len(outputs):,} outputs, each {kinds}") + f": {shown(source, 300)}"
