"""Logic in a replay: one problem, with the right trace and the model's own."""

from teachsim.core.hypothesis import Hypothesis
from teachsim.core.pictures import Lines
from teachsim.logic.checker import check_trace
from teachsim.logic.model import TraceModel
from teachsim.logic.problem import Problem
from teachsim.logic.vocabulary import Rows


def traces_of(hypothesis: Hypothesis, prompt: Rows, problem: Problem) -> Lines:
    """Show a problem with its right trace and the model's. ``prompt`` is a batch that holds only that problem."""
    lines = [("Problem", str(problem)), ("The solver's trace", problem.solve().trace)]
    if isinstance(hypothesis, TraceModel):
        written = hypothesis.vocabulary.decode(hypothesis.write(prompt)[0])
        lines.append(("The model wrote", " ".join(written)))
        if hypothesis.writes_traces:
            check = check_trace(problem, written)
            lines.append(("Its trace is", "valid" if check.valid else f"invalid at step {check.step}. {check.reason}"))
    return Lines("A trace", "The problem is the first error on the map, or its first input if it has no error.", lines)
