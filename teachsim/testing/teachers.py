"""The contract of a teacher."""

from dataclasses import replace

from teachsim.registry.adapters import CallableTeacher
from teachsim.registry.building import build_teacher
from teachsim.registry.catalog import LEARNERS
from teachsim.testing.cases import choose_cases
from teachsim.testing.trials import check_seeding, play


def check_teacher(teacher: object, *, task: object = None, learner: object = None, budget: int = 12) -> None:
    """Test that a teacher keeps its contract, by running it in a few small trials.

    The teacher must give batches of valid inputs from the first round on. That includes tasks with only one label or
    with don't-cares, and a budget of one sample. The seed must fix what it does.

    Args:
        teacher: The teacher, in any form that ``teachsim.run`` takes.
        task: A task to test it on. By default it meets several small tasks that suit its ``needs``.
        learner: A learner to test it with. The default is ``max-margin``, ``rpni``, or else the first registered
            learner that suits it.
        budget: The most samples in each trial.

    Raises:
        AssertionError: The teacher breaks the contract. The message says what to fix.

    Examples:
        >>> from teachsim.testing import check_teacher
        >>> check_teacher(lambda view: view.counterexamples(2))
    """
    built = build_teacher(teacher).piece
    learners = ["max-margin", "rpni", *LEARNERS.names()] if learner is None else [learner]
    cases = choose_cases("teacher", teacher, built, learners, task, budget)
    cases += [cases[0].with_seed(1), replace(cases[0], budget=1)]
    firsts = [play(case) for case in cases]
    # One object for all trials shows whether start() forgets the last one.
    reused = teacher if isinstance(built, CallableTeacher) else built
    check_seeding([replace(case, piece=reused) for case in cases], firsts)
