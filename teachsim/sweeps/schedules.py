"""Noticing teachers that are checked on different schedules, and so cannot be compared fairly."""

from collections.abc import Iterable

ADVICE = 'sweep them with one schedule, such as schedule = "every"'


def unequal_schedules(cells: Iterable[tuple[str, str, str, str]]) -> str | None:
    """Warn of the first two teachers whose schedules differ. A cell is a task, a learner, a teacher and a schedule."""
    first: dict[tuple[str, str], tuple[str, str]] = {}
    for task, learner, teacher, schedule in cells:
        other, its_schedule = first.setdefault((task, learner), (teacher, schedule))
        if its_schedule != schedule:
            return (
                f"the schedules differ with {learner} on {task}: {its_schedule} for {other} and {schedule} for "
                f"{teacher}, which favours the one checked more often; {ADVICE}"
            )
    return None
