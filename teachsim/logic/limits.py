"""How large the problems of a logic task may be."""

from dataclasses import dataclass

from teachsim.core.numbers import as_count

MAX_PREDICATES = 60
MAX_BODY = 3
RULES_PER_PREDICATE = 4
"""Neither recipe draws more rules than this for each predicate."""


@dataclass(frozen=True)
class Limits:
    """The sizes of problems. ``min_predicates`` binds only the recipes, since a problem need not use all it drew."""

    min_predicates: int
    max_predicates: int
    max_rules: int
    max_depth: int

    def __post_init__(self) -> None:
        as_count(self.max_predicates, "max_predicates", 1, MAX_PREDICATES)
        as_count(self.min_predicates, "min_predicates", 1, self.max_predicates)
        as_count(self.max_rules, "max_rules", 0, RULES_PER_PREDICATE * MAX_PREDICATES)
        as_count(self.max_depth, "max_depth", 0, MAX_PREDICATES)

    @property
    def deepest(self) -> int:
        """The greatest depth that a problem can have."""
        return min(self.max_depth, self.max_predicates - 1, self.max_rules)

    def __str__(self) -> str:
        return (
            f"problems with at most {self.max_predicates} predicates, {self.max_rules} rules and depth {self.deepest}"
        )


PRESETS = {
    "quick": (Limits(3, 4, 4, 6), 4),
    "cpu": (Limits(5, 6, 8, 6), 6),
    "large": (Limits(5, 10, 20, 6), 10),
    "paper": (Limits(5, 20, 40, 6), 150),
}
"""For each preset, its limits and the number of words in its vocabulary."""
