"""The teacher that sees the target and the learner's predictions, and nothing else of the learner."""

import numpy as np
import pytest

import teachsim
from helpers import cube
from teachsim import CubeTask, InputError, Linear, make_task, run
from teachsim.agents.learners.max_margin import MaxMargin
from teachsim.agents.teachers.boundary_search import _opposed_neighbours
from teachsim.core.hypothesis import Predictor
from teachsim.loop.record import COUNT_FIELDS
from teachsim.loop.view import TrialView

TEACHER = "boundary-search"


class Opaque(teachsim.Learner):
    """Max-margin behind a plain function. It has no scores and no weights, and cannot be copied."""

    cheap, copyable = True, False

    def start(self, domain, rng):
        self._inner = MaxMargin()
        self._inner.start(domain, rng)

    def update(self, examples):
        self._inner.update(examples)

    def hypothesis(self):
        hidden = self._inner.hypothesis()
        return lambda inputs: hidden.predict(inputs)


@pytest.mark.parametrize("task", ["comparator:m=5", "threshold:d=9", "majority:d=7"])
def test_an_opaque_predictor_gets_the_same_examples_and_counts(task, monkeypatch):
    for other_way in ("counterexamples", "error_mass", "try_examples"):
        monkeypatch.delattr(TrialView, other_way)
    plain, opaque = (run(task, learner, TEACHER, seed=3, transcript=True) for learner in ("max-margin", Opaque()))
    assert (opaque.outcome, opaque.transcript) == ("exact", plain.transcript)
    assert [getattr(opaque, name) for name in COUNT_FIELDS] == [getattr(plain, name) for name in COUNT_FIELDS]
    assert opaque.counterexamples == opaque.samples < opaque.teacher_probes == plain.teacher_probes
    with pytest.raises(InputError, match="scores"):
        run(task, Opaque(), "worst-counterexample")


def test_every_prediction_is_a_probe(monkeypatch):
    asked = []

    def hypothesis(view):
        inner = seen_by_teacher(view)
        return Predictor(lambda inputs: asked.append(len(inputs)) or inner.predict(inputs))

    seen_by_teacher = TrialView.hypothesis.fget
    monkeypatch.setattr(TrialView, "hypothesis", property(hypothesis))
    assert run("comparator:m=4", "max-margin", TEACHER).teacher_probes == sum(asked) > 0
    asked.clear()
    record = run("comparator:m=6", "max-margin", f"{TEACHER}:probes=2")
    assert (record.outcome, record.accepted, record.teacher_probes) == ("stalled", True, sum(asked))


def test_it_draws_from_the_whole_cube_where_the_levels_are_out_of_reach():
    task = CubeTask(lambda inputs: inputs[:, 7], n_inputs=150)
    record = run(task, "max-margin", TEACHER, budget=3)
    assert (record.outcome, record.counterexamples) == ("budget", 3)


def test_a_rating_counts_the_neighbours_in_the_domain_that_are_labelled_otherwise():
    target, domain, hypothesis = Linear([3, -2, 1, 1], -1), Linear([-1, -1, -1, 0], 2), Linear([1, 1, -1, 2], -2)
    task = CubeTask(target, domain=domain)
    inputs = cube(4).astype(np.int8)[task.contains(cube(4))]
    expected = []
    for row in inputs:
        near = inputs[(inputs != row).sum(axis=1) == 1]
        expected.append(sum((each.predict(near) != target.predict(row[None])).sum() for each in (target, hypothesis)))
    assert _opposed_neighbours(task, hypothesis, inputs, np.eye(4, dtype=np.int8)).tolist() == expected


def test_it_needs_fewer_samples_than_the_worst_counterexample_on_the_comparator():
    task = make_task("comparator:m=8")
    records = [run(task, "max-margin", TEACHER, seed=seed) for seed in range(500, 505)]
    assert {record.outcome for record in records} == {"exact"}
    assert np.median([record.samples for record in records]) < run(task, "max-margin", "worst-counterexample").samples


def test_breeding_helps_where_the_levels_do_not_know_the_targets_weights():
    weights = np.array([32, 16, 8, 4, 2, 1, -32, -16, -8, -4, -2, -1])
    task = CubeTask(lambda inputs: inputs @ weights >= 0, n_inputs=12)
    bred, picked = (
        sum(run(task, "max-margin", f"{TEACHER}:patience={patience}", seed=seed).samples for seed in range(4))
        for patience in (2, 0)
    )
    assert bred < picked


@pytest.mark.parametrize("option", ["probes=0", "patience=-1"])
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=option.partition("=")[0]):
        run("majority:d=3", "max-margin", f"{TEACHER}:{option}")
