"""Whole max-margin trials, against the usual notebook. The notebook needs about 4 GB."""

import math
from unittest import mock

import cvxpy
import numpy as np
from harness import best_of, finish, in_new_process, report

import teachsim
from teachsim.cube.max_margin import active_set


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


def against_plain_draws() -> None:
    def trial(m: int, teacher: str, budget: int, seed: int = 0) -> teachsim.Record:
        return teachsim.run(f"comparator:m={m}", "max-margin", teacher, budget=budget, seed=seed)

    plain, _ = best_of(1, lambda: trial(16, "iid:skip=false", 4**12))
    timed = [best_of(1, lambda seed=seed: trial(20, "iid", 10**30, seed)) for seed in (1, 2, 3)]
    assert all(record.outcome == "exact" for _, record in timed)
    slowest, draws = max((seconds, record.draws) for seconds, record in timed)
    figure = f"{slowest / plain:.2f}x the time ({slowest:.1f} s for {draws:.1e} draws, against {plain:.1f} s)"
    report("iid, m=20, slowest of 3 seeds, against 4^12 plain draws at m=16", figure, "at most 1x", slowest <= plain)


def against_integer_updates() -> None:
    """The baseline is the same solver with every update in FLINT's integers."""

    def trial() -> teachsim.Record:
        return teachsim.run("comparator:m=64", "max-margin", "worst-counterexample")

    ours, record = best_of(2, trial)
    with mock.patch.object(active_set, "MODULAR_AFTER", math.inf):
        theirs, plain = best_of(1, trial)
    assert (record.outcome, record.samples, record.hypothesis) == ("exact", plain.samples, plain.hypothesis)
    figure = f"{theirs / ours:.1f}x ({ours:.1f} s against {theirs:.0f} s, for {record.samples} rounds)"
    report("worst-counterexample, m=64, against integer updates", figure, "10x", theirs >= 10 * ours)


def largest_trials() -> None:
    for teacher, most in [("random-counterexample", 120), ("iid", 300)]:
        trial = f"teachsim.run('comparator:m=32', 'max-margin', '{teacher}', budget=10**30)"
        seconds, megabytes = in_new_process(f"import teachsim; assert {trial}.outcome == 'exact'")
        figure = f"{seconds:.0f} s, {megabytes:.0f} MB"
        report(f"{teacher}, m=32", figure, f"{most} s, under 1 GB", seconds < most and megabytes < 1000)


def large_trials() -> None:
    for m, teacher in [(32, "worst-counterexample"), (64, "teaching-set"), (10, "iid"), (16, "random-counterexample")]:
        trial = f"teachsim.run('comparator:m={m}', 'max-margin', '{teacher}')"
        seconds, megabytes = in_new_process(f"import teachsim; assert {trial}.outcome == 'exact'")
        figure = f"{seconds:.1f} s, {megabytes:.0f} MB"
        report(f"{teacher}, m={m}", figure, "seconds, under 500 MB", seconds < 30 and megabytes < 500)


if __name__ == "__main__":
    large_trials()
    largest_trials()
    against_plain_draws()
    against_integer_updates()
    against_the_notebook()
    finish()
