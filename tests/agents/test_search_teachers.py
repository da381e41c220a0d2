"""The teachers that search, look ahead, steer by gradients or mix others."""

import itertools

import numpy as np
import pytest

import teachsim
from helpers import cube, exact_labels, strings, threshold_functions
from teachsim import CubeTask, InputError, Linear, make_task, run
from teachsim.agents.learners.max_margin import MaxMargin


def median(task, learner, teacher, seeds=range(5), **options):
    task = make_task(task)
    records = [run(task, learner, teacher, seed=seed, **options) for seed in seeds]
    assert {record.outcome for record in records} == {"exact"}
    return np.median([record.samples for record in records])


def max_margin_by_kkt(inputs, labels):
    """Predictions on the whole cube from the least-norm feasible solution over all sets of tight constraints."""
    everything = np.column_stack([cube(3), np.ones(8)])
    if len(set(labels)) < 2:
        return np.full(8, labels[0] if len(labels) else 1)
    rows = np.column_stack([inputs, np.ones(len(inputs))]) * (2 * labels - 1)[:, None]
    best = None
    for size in range(2, len(rows) + 1):
        for tight in map(np.array, itertools.combinations(rows, size)):
            system = np.block([[np.diag([1.0, 1, 1, 0]), tight.T], [tight, np.zeros((size, size))]])
            solution = np.linalg.lstsq(system, [0] * 4 + [1] * size)[0][:4]
            if (rows @ solution > 1 - 1e-9).all() and (
                best is None or solution[:3] @ solution[:3] < best[:3] @ best[:3]
            ):
                best = solution
    return (everything @ best > -1e-9).astype(int)


def test_optimal_equals_brute_force_on_every_threshold_function_of_3_inputs():
    inputs = cube(3).astype(int)
    for weights, bias in threshold_functions(3):
        labels = exact_labels(weights, bias, inputs).astype(int)
        subsets = (list(some) for size in range(9) for some in itertools.combinations(range(8), size))
        smallest = next(some for some in subsets if (max_margin_by_kkt(inputs[some], labels[some]) == labels).all())
        record = run(CubeTask(Linear(weights, bias)), "max-margin", "optimal")
        assert (record.outcome, record.samples) == ("exact", len(smallest))


def test_optimal_on_other_learners_and_past_its_limits():
    assert run("conjunction:d=5,k=2", "elimination", "optimal").samples == 2
    assert run("parity:d=2,k=2", "max-margin", "optimal").outcome == "unrealizable"
    assert run("comparator:m=1", lambda examples: Linear([0, 0]), "optimal").outcome == "stalled"
    assert "raise probes" in run("comparator:m=3", "max-margin", "optimal:probes=9").message
    with pytest.raises(InputError, match="at most 64"):
        run("majority:d=7", "max-margin", "optimal")


@pytest.mark.parametrize("learner", ["perceptron", "sgd"])
def test_iterative_beats_random_counterexamples(learner):
    assert 2 * median("comparator:m=4", learner, "iterative") < median(
        "comparator:m=4", learner, "random-counterexample"
    )


def test_iterative_needs_gradients_and_a_linear_task():
    assert run("comparator:m=2", "logistic", "iterative").outcome == "exact"
    for task, learner, cause in [("majority", "max-margin", "gradients"), ("parity:d=3", "sgd", "not linear")]:
        with pytest.raises(InputError, match=cause):
            run(task, learner, "iterative")


def test_sgd_takes_the_logistic_step():
    record = run("comparator:m=1", "sgd:learning_rate=2", lambda view: ["01", "11"], budget=2)
    pull = 2 / (1 + np.exp(-2))  # the first step is -(0, 1, 1), which leaves 11 with a score of -2
    found = Linear(**record.hypothesis)
    assert np.allclose(np.array([*found.weights, found.bias], float), [pull, pull - 1, pull - 1])


def test_greedy_lookahead_shows_the_best_candidate_and_counts_its_probes():
    task = make_task("comparator:m=3")
    record = run(task, "max-margin", "greedy-lookahead:candidates=64", budget=4, transcript=True)
    shown = [example["input"] for example in record.transcript]

    def wrong_after(inputs):
        learned = Linear(**run(task, "max-margin", lambda view: inputs, budget=len(inputs)).hypothesis)
        return strings(cube(6)[learned.predict(cube(6)) != task.label(cube(6))])

    assert len(wrong_after(shown)) == min(len(wrong_after([*shown[:3], x])) for x in wrong_after(shown[:3]))
    assert record.teacher_probes > 4 * record.samples


def test_adversarial_finds_rare_errors_without_the_verifier(monkeypatch):
    monkeypatch.delattr("teachsim.loop.view.TrialView.counterexamples")
    record = run("comparator:m=7", "max-margin", "adversarial")
    assert (record.outcome, record.taught) == ("exact", 0) and record.teacher_probes > record.samples
    record = run("point:d=40", "max-margin", "adversarial:probes=1000")
    assert (record.outcome, record.accepted, record.verdict["counterexample"]) == ("stalled", True, "0" * 40)


def test_mix_keeps_its_shares_and_goes_on_when_one_runs_out():
    teachsim.register_teacher("zeros", lambda view: ["0000"] * 7)
    teachsim.register_teacher("ones", lambda view, n=1, label=1: ["1111"] * n)
    record = run(
        "comparator:m=2", "max-margin", "mix:teachers=zeros/ones:n=2;label=0,shares=95/5", budget=200, transcript=True
    )
    assert [place for place, example in enumerate(record.transcript) if example["input"] == "1111"] == [
        *range(19, 200, 20)
    ]
    records = [
        run("comparator:m=8", "max-margin", "mix:teachers=iid/teaching-set,shares=95/5", seed=s) for s in range(3)
    ]
    assert all(record.outcome == "exact" and record.samples <= 17 * 20 for record in records)
    assert run("comparator:m=3", "perceptron", "mix:teachers=iid/teaching-set").outcome == "exact"
    assert run("comparator:m=3", "perceptron", "mix:teachers=teaching-set").outcome == "stalled"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("mix:teachers=iid/idd", "did you mean"),
        ("mix:teachers=iid,shares=1/2", "shares"),
        ("mix:teachers=iterative", "gradients"),
    ],
)
def test_a_bad_mix_is_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        run("majority", "max-margin", spec)


def test_near_miss_prefers_the_error_beside_an_example_of_the_other_label():
    def stubborn(examples):
        return Linear([0, 0, 0, 0], -1) if len(examples) else Linear([0, 0, 0, 0], 1)

    teachsim.register_learner("stubborn", stubborn, offers=["scores"])
    task = CubeTask(lambda x: ~x.all(axis=1), 4)
    record = run(task, "stubborn", "near-miss", budget=2, transcript=True)
    assert [example["input"] for example in record.transcript] == ["1111", "0111"]


@pytest.mark.slow
def test_near_miss_teaches_the_mlp_faster_than_the_worst_counterexample():
    near, worst = (
        median("comparator:m=8", "mlp", name, range(100, 120)) for name in ("near-miss", "worst-counterexample")
    )
    assert near < worst


@pytest.mark.parametrize(
    ("task", "learner", "teacher"),
    [
        ("comparator:m=4", "max-margin", "iid"),
        ("comparator:m=2", "perceptron", "iid"),
        ("conjunction:d=9,k=3", "elimination", "iid"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_no_example_can_be_dropped_from_a_shrunk_transcript(task, learner, teacher, seed):
    record = run(task, learner, teacher, seed=seed, transcript=True)
    kept = strings(teachsim.shrink(task, learner, record).inputs)
    original = iter(example["input"] for example in record.transcript)
    assert all(x in original for x in kept)

    def teaches(inputs):
        return run(task, learner, lambda view: inputs, seed=seed, budget=len(inputs)).outcome == "exact"

    assert teaches(kept) and not any(teaches(kept[:place] + kept[place + 1 :]) for place in range(len(kept)))


def test_only_a_successful_transcript_shrinks():
    assert len(teachsim.shrink("constant:d=2,value=1", "max-margin", ["01", "10"])) == 0
    for transcript, cause in [
        (["00"], "does not make"),
        (run("comparator:m=1", "max-margin", "iid"), "transcript=True"),
    ]:
        with pytest.raises(InputError, match=cause):
            teachsim.shrink("comparator:m=1", "max-margin", transcript)


@pytest.mark.parametrize("learner", ["uncertainty-sampling", "cdnf"])
def test_shrink_refuses_a_learner_that_picks_its_own_queries(learner):
    trial = run("majority:d=3", learner, "first-counterexample", transcript=True)
    with pytest.raises(InputError, match="picks its own queries"):
        teachsim.shrink("majority:d=3", learner, trial)


@pytest.mark.parametrize("teacher", ["adversarial:probes=3", "sampled-counterexample:epsilon=0.9"])
def test_a_mix_of_one_sampling_teacher_accepts_and_counts_as_it_does(teacher):
    alone, mixed = (run("comparator:m=5", "max-margin", spec) for spec in (teacher, f"mix:teachers={teacher}"))
    assert (mixed.outcome, mixed.accepted) == ("stalled", True)
    assert (mixed.samples, mixed.equivalence_queries) == (alone.samples, alone.equivalence_queries)


def test_optimal_refuses_a_search_that_a_long_training_schedule_makes_hopeless():
    learner = type("Planned", (MaxMargin,), {"planned_samples": 9})
    with pytest.raises(InputError, match="train on 9 samples, but a set holds at most 8"):
        run("majority:d=3", learner, "optimal:probes=254")
    assert run("majority:d=3", learner, "optimal:probes=255").outcome == "exact"
    assert run("majority:d=4", learner, "optimal:probes=9", budget=0).outcome == "budget"


def test_optimal_tries_no_set_that_the_budget_cannot_show():
    record = run("comparator:m=2", "perceptron", "optimal:probes=500", budget=2)
    assert (record.outcome, record.samples, record.teacher_probes) == ("budget", 2, 16 + 16 * 15 // 2)
