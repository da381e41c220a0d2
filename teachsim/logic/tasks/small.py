"""The logic tasks that the contract tests of ``teachsim.testing`` use."""


def small_tasks() -> dict[str, object]:
    """The tasks, keyed by what is special about each."""
    spec = "finite-logic:predicates=2,rules=1"
    return {f"task {spec!r}": spec}
