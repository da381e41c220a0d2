"""Splitting the tasks of a store into families that each vary in one size."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from teachsim.analysis.sizes import Sizes, find_sizes
from teachsim.core.exceptions import InputError
from teachsim.core.specs import Spec
from teachsim.registry.building import task_spec


def find_families(frame: pd.DataFrame) -> list[Sizes]:
    """Group the tasks into families. No task is in two families, and some may be in none."""
    tasks = frame.sort_values("inputs", kind="stable").drop_duplicates("task").sort_index()
    by_name: dict[str, dict[str, Spec]] = defaultdict(dict)
    for task in tasks["task"]:
        with suppress(InputError):  # the name of a task object need not be a spec
            spec = task_spec(task)
            by_name[spec.name][task] = spec
    found = (find_sizes(tasks[tasks["task"].isin(group)]) for specs in by_name.values() for group in _split(specs))
    return [sizes for sizes in found if sizes]


def _split(specs: Mapping[str, Spec]) -> list[list[str]]:
    """Split tasks into families. The option with the most values is the size, and the other options must agree."""
    keys = sorted({key for spec in specs.values() for key in spec.options})
    size = max(keys, key=lambda key: len({spec.options.get(key) for spec in specs.values()}), default=None)
    groups = defaultdict(list)
    for task, spec in specs.items():
        groups[tuple(spec.options.get(key) for key in keys if key != size)].append(task)
    return list(groups.values())
