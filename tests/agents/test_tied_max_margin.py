import cvxpy
import numpy as np
import pytest

from teachsim import CubeTask, InputError, Linear, run


@pytest.mark.parametrize("seed", range(5))
def test_it_solves_the_problem_with_the_ties_as_constraints(seed):
    record = run("comparator:m=4", "max-margin:tied=true", "iid", seed=seed, budget=25, transcript=True)
    inputs = np.array([list(example["input"]) for example in record.transcript]).astype(int)
    signs = np.array([2 * example["label"] - 1 for example in record.transcript])
    w, b = cvxpy.Variable(8), cvxpy.Variable()
    constraints = [cvxpy.multiply(signs, inputs @ w + b) >= 1, w[:4] == -w[4:]]
    cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(w)), constraints).solve(solver="CLARABEL")
    found = Linear(**record.hypothesis)
    assert np.allclose(np.array([*found.weights, found.bias], float), [*w.value, b.value], atol=1e-3)
    assert record.side_information == {"symmetry": "halves"}


def test_one_weight_learns_majority_from_the_two_inputs_at_its_boundary():
    record = run("majority:d=101", "max-margin:tied=all", lambda view: ["1" * k + "0" * (101 - k) for k in (50, 51)])
    assert (record.outcome, record.samples, record.side_information) == ("exact", 2, {})


def test_a_tie_that_the_task_does_not_have():
    dictator = CubeTask(Linear([1, 0, 0], -1))
    record = run(dictator, "max-margin:tied=all", "first-counterexample")
    assert record.outcome == "unrealizable" and "tied weights" in record.message
    for tied, cause in [("true", "hints no symmetry"), ("halves", "even number")]:
        with pytest.raises(InputError, match=cause):
            run(dictator, f"max-margin:tied={tied}", "iid")
