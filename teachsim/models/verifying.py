"""Checking one model against one task."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, overload

from teachsim.core.costly import MAX_QUERIES
from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Intractable, PieceError
from teachsim.core.hypothesis import NamedInputs
from teachsim.core.numbers import as_count
from teachsim.core.task import Task, errors_of
from teachsim.core.verdict import Verdict
from teachsim.core.verifier import Verifier
from teachsim.cube.tasks.python import bit_parameters
from teachsim.files.writing import check_writable
from teachsim.loop.proof_files import ProofPath, keep_verdict_proof
from teachsim.loop.record import Record
from teachsim.models.reading import is_function_of_bits, read_pair

_COUNTED_LENGTHS = 10


@dataclass(frozen=True)
class CountedVerdict(Verdict):
    """A verdict that also counts the errors. ``verify`` returns one when it is given ``count=True``.

    Attributes:
        errors: The exact number of inputs on which the model is wrong, or None where counting is out of reach.
        domain_size: The number of inputs in the domain, or None where counting is out of reach.
        by_length: For automata, the number of errors of each length, from 0 to ten past the counterexample's length or
            to the task's ``max_length``. It is None for other models.
    """

    errors: int | None = None
    domain_size: int | None = None
    by_length: tuple[int, ...] | None = None

    def to_json(self) -> dict[str, Any]:
        counts = {"errors": self.errors, "domain_size": self.domain_size}
        return super().to_json() | counts | ({} if self.by_length is None else {"by_length": list(self.by_length)})


@overload
def verify(
    task: object,
    model: object,
    *,
    seed: int = 0,
    count: Literal[True],
    outputs: str | None = None,
    proof: ProofPath | None = None,
    max_queries: int | None = None,
) -> CountedVerdict: ...
@overload
def verify(
    task: object,
    model: object,
    *,
    seed: int = 0,
    count: bool = False,
    outputs: str | None = None,
    proof: ProofPath | None = None,
    max_queries: int | None = None,
) -> Verdict: ...
def verify(
    task: object,
    model: object,
    *,
    seed: int = 0,
    count: bool = False,
    outputs: str | None = None,
    proof: ProofPath | None = None,
    max_queries: int | None = None,
) -> Verdict:
    """Prove that a model is right on the task's whole domain, or find an input on which it is not.

    Args:
        task: A spec, a file, a function with one parameter for each bit, or a ``Task``. A file with several outputs is
            compared on all of them if the model has several too.
        model: A hypothesis, a learner, a trial's ``Record``, a function of a batch or of single bits, a PyTorch or
            scikit-learn model, a dict of arrays, MODEL JSON (a dict or its text), a model's file, another task, or a
            ``LanguageModel`` or its spec. If the model's inputs have the task's names, they are matched by name.
        seed: The seed that picks the target, for a task that is drawn at random. If the model is a record and this is
            left at 0, the record's seed is used.
        count: Whether to count the errors too. The verdict then has ``errors`` and ``domain_size``.
        outputs: What the model's numbers mean: ``"labels"``, ``"logits"`` or ``"probabilities"``.
        proof: Where to write a proof file for ``teachsim check``, if the verdict is ``exact``. If there can be no proof
            file, nothing is written, and a warning and the verdict's ``detail`` say why.
        max_queries: The most inputs that the model may be asked about, including those that recheck and simplify a
            counterexample. With this limit the model is a black box: a domain that fits within the limit is enumerated,
            and a larger one is only searched. A language model always has a limit, by default its own.

    Returns:
        A ``Verdict``, whose ``status`` is ``exact``, ``refuted`` or ``undecided``. A refuted verdict has a
        ``counterexample``.

    Raises:
        InputError: The task or the model cannot be read, or the two have different inputs or outputs.

    Examples:
        >>> from teachsim import Linear
        >>> verify("majority:d=3", Linear([1, 1, 1], bias=-2)).status
        'exact'
        >>> verify("majority:d=3", Linear([1, 1, 0], bias=-2)).counterexample
        '011'
        >>> verify("comparator:m=64", "comparator:m=64,strict=true", count=True).errors == 2**64
        True
    """
    if proof is not None:
        check_writable(proof)
    if max_queries is not None:
        max_queries = as_count(max_queries, "max_queries", 1, MAX_QUERIES)
        if outputs is None and is_function_of_bits(model):
            model = _FunctionOfBits(model)
    if isinstance(model, Record):
        seed = seed or model.seed
    target, candidate, reading = read_pair(task, model, seed, outputs, is_costly=max_queries is not None)
    errors = errors_of(target, hypothesis := target.as_model(candidate), max_queries)
    verdict = errors.verdict().noting(reading, _only_output("task", target), _only_output("model", candidate))
    if proof is not None:
        verdict = keep_verdict_proof(target, hypothesis, verdict, proof)
    return _counted(verdict, errors, target) if count else verdict


class _FunctionOfBits(NamedInputs):
    """A function with a parameter for each bit, called only on demand. Reading it as a task would try every input."""

    def __init__(self, function: Any) -> None:
        self._function, self.names = function, tuple(bit_parameters(function))
        self.n_inputs = len(self.names)

    def predict(self, inputs: Inputs) -> Any:
        return [self._function(*row) for row in inputs.tolist()]


def _only_output(side: str, piece: object) -> str | None:
    which = piece.which_output() if isinstance(piece, Task) else None
    return which and f"only output {which} of the {side} is compared"


def _counted(verdict: Verdict, errors: Verifier, target: Task) -> CountedVerdict:
    is_exact, by_length = verdict.status == "exact", None
    with suppress(Intractable):
        by_length = tuple(errors.count_by_length(_COUNTED_LENGTHS + len((verdict.counterexample or "").split())))
    try:
        size = target.count_inputs()
        count = 0 if is_exact else int(errors.mass() * size)
    except Intractable as limit:
        return CountedVerdict(**vars(verdict.noting(str(limit))), errors=0 if is_exact else None, by_length=by_length)
    if count > size or (count < 1 and verdict.status == "refuted"):
        raise PieceError(f"the verdict is {verdict.status}, but a method counted {count:,} errors in {size:,} inputs")
    return CountedVerdict(**vars(verdict), errors=count, domain_size=size, by_length=by_length)
