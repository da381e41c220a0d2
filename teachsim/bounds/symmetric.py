"""Theorem 3.3: a symmetric learner is as slow on a function as on each of its images, and must tell them apart."""

from dataclasses import dataclass
from fractions import Fraction

from teachsim.bounds.classes import require_enumerable
from teachsim.bounds.formulas import chance_of_missing, critical_samples
from teachsim.bounds.gauges import INPUTS_PER_NODE, DiagramGauge, EnumerationGauge, Gauge
from teachsim.bounds.groups import Group, Symmetry, moved
from teachsim.bounds.pieces import cube_task, declared_symmetries
from teachsim.bounds.search import closest
from teachsim.core.exceptions import InputError, Intractable
from teachsim.cube.proofs.structure import TABULATION_LIMIT
from teachsim.cube.tasks.task import CubeTask


@dataclass(frozen=True)
class SymmetryBound:
    """A lower bound for a symmetric learner on one task with random examples, as ``symmetry_bound`` returns it.

    The learner fails if its hypothesis after exactly n examples is not exact.

    Attributes:
        disagreement: The chance p that the target and its transformed copy disagree on a random input. It is None if no
            symmetry that was tried changes the target, and there is then no bound.
        symmetry: The transformation that gives the bound, or None.
        description: That transformation in words, or None.
        group: The symmetries that the learner must have, in the words of ``Learner.symmetries``.
        complete: Whether it is proved that no other transformation in the group gives a larger bound. The bound holds
            either way.
        method: How p was counted: ``"diagram"`` or ``"enumeration"``.
    """

    disagreement: Fraction | None
    symmetry: Symmetry | None
    description: str | None
    group: tuple[str, ...]
    complete: bool
    method: str

    @property
    def samples(self) -> Fraction | float | None:
        """The number of examples up to which the learner fails with a chance of at least 1/4.

        It is 1 / (2p), infinity if p is 0, and None if there is no bound.
        """
        return None if self.disagreement is None else critical_samples(self.disagreement)

    def failure_at_least(self, n: int) -> float:
        """Bound from below the chance that the learner fails.

        Args:
            n: The number of random examples.

        Returns:
            (1 - p)^n / 2, or 0 if there is no bound.
        """
        return 0.0 if self.disagreement is None else chance_of_missing(self.disagreement, n, Fraction(1, 2))


def symmetry_bound(
    task: object, learner: object | None = None, *, distribution: str = "uniform", seed: int = 0
) -> SymmetryBound:
    """Bound the number of random examples that a symmetric learner needs to learn one task exactly.

    A symmetric learner fails as often on the target as on any transformed copy of it, and it cannot tell the two apart
    before it has drawn an input on which they disagree. So this searches for the closest copy that is a different
    function.

    Args:
        task: A task from bits to one bit, in any form that ``teachsim.run`` takes.
        learner: A passive learner that declares its ``symmetries``. By default the bound is for learners that are
            symmetric under all permutations of the inputs and under flipping the labels.
        distribution: The name of one of the task's distributions or levels, from which the examples are drawn.
        seed: The seed for a task whose target is drawn at random.

    Returns:
        A ``SymmetryBound``.

    Raises:
        InputError: The learner declares no symmetry, or a symmetry changes the distribution or the don't-cares.
        Intractable: The task is too large for disagreements to be counted exactly.

    Examples:
        >>> from teachsim.bounds import symmetry_bound
        >>> bound = symmetry_bound("comparator:m=3", "max-margin")
        >>> bound.samples, bound.complete
        (Fraction(8, 1), True)
    """
    target = cube_task(task, seed).piece
    words = ("labels", "variables") if learner is None else declared_symmetries(learner, target)
    group = Group(words, target.structure.order)
    try:
        gauge = DiagramGauge(target, distribution)
        d = target.n_inputs
        if distribution != "uniform" or d > TABULATION_LIMIT or gauge.nodes * INPUTS_PER_NODE < 1 << d:
            return _search(target, distribution, group, gauge)
    except Intractable as limit:
        require_enumerable(target, distribution, limit)
    return _search(target, distribution, group, EnumerationGauge(target))


def _search(task: CubeTask, distribution: str, group: Group, gauge: Gauge) -> SymmetryBound:
    if distribution != "uniform" or task.structure.domain is not None:
        for move in group.moves(reach=1):
            if not gauge.preserves(permutation := moved(group.identity, move)):
                what = f"the distribution {distribution!r}"
                what += "" if task.structure.domain is None else " with the task's don't-cares"
                step = Symmetry(permutation, False).describe(task.input_names)
                raise InputError(f"the symmetries must preserve {what}, and this one does not: {step}")
    found, complete = closest(task, distribution, group, gauge)
    if found is None:
        return SymmetryBound(None, None, None, group.words, complete, gauge.method)
    description = found.symmetry.describe(task.input_names)
    return SymmetryBound(found.disagreement, found.symmetry, description, group.words, complete, gauge.method)
