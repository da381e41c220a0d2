"""Whole max-margin trials, against the usual notebook. The notebook needs about 4 GB."""

import cvxpy
import numpy as np
from harness import best_of, finish, in_new_process, report

import teachsim


def notebook_trial(m: int) -> int:
    """Worst counterexamples with a cvxpy solve each round and NumPy over the whole cube, which is built once."""
    indices = np.arange(4**m, dtype=">u4")
    cube = np.unpackbits(indices.view(np.uint8).reshape(-1, 4), axis=1)[:, -2 * m :].astype(np.float64)
    target = (indices >> m) >= (indices & (2**m - 1))
    weights, bias, shown = np.zeros(2 * m), 1.0, []
    while True:
        scores = cube @ weights + bias
        errors = np.flatnonzero((scores >= 0) != target)
        if len(errors) == 0:
            return len(shown)
        shown.append(errors[np.abs(scores[errors]).argmax()])
        signs = 2.0 * target[shown] - 1
        w, b = cvxpy.Variable(2 * m), cvxpy.Variable()
        margins = cvxpy.multiply(signs, cube[shown] @ w + b)
        cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(w)), [margins >= 1]).solve(solver="CLARABEL")
        weights, bias = w.value, b.value


def against_the_notebook() -> None:
    notebook_trial(2)  # neither side pays for its imports
    ours, record = best_of(5, lambda: teachsim.run("comparator:m=12", "max-margin", "worst-counterexample"))
    theirs, rounds = best_of(1, lambda: notebook_trial(12))
    assert record.outcome == "exact"
    # Rounding breaks the notebook's ties differently, so the two need not take the same number of rounds.
    ratio = min(theirs / ours, (theirs / rounds) / (ours / record.samples))
    figure = f"{ratio:.0f}x ({ours * 1000:.0f} ms for {record.samples} rounds, against {theirs:.1f} s for {rounds})"
    report("worst-counterexample, m=12, against the notebook", figure, "300x", ratio >= 300)


def large_trials() -> None:
    for m, teacher in [(32, "worst-counterexample"), (64, "teaching-set"), (10, "iid"), (16, "random-counterexample")]:
        trial = f"teachsim.run('comparator:m={m}', 'max-margin', '{teacher}')"
        seconds, megabytes = in_new_process(f"import teachsim; assert {trial}.outcome == 'exact'")
        figure = f"{seconds:.1f} s, {megabytes:.0f} MB"
        report(f"{teacher}, m={m}", figure, "seconds, under 500 MB", seconds < 30 and megabytes < 500)


if __name__ == "__main__":
    large_trials()
    against_the_notebook()
    finish()
