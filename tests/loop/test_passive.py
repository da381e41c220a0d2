import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import teachsim
from helpers import cube, strings
from teachsim import CubeTask, Examples, InputError, Linear, run
from teachsim.agents.learners.max_margin import MaxMargin
from teachsim.loop.schedule import Geometric


def without_time(record):
    return record.to_json() | {"seconds": 0}


class Spy(MaxMargin):
    def start(self, domain, rng):
        super().start(domain, rng)
        self.seen = []

    def update(self, examples):
        super().update(examples)
        self.seen += strings(examples.inputs)


@pytest.mark.parametrize(
    "teacher", ["iid", "iid:distribution=support", "teaching-set", "random-counterexample:n=3", "first-counterexample"]
)
@pytest.mark.parametrize("budget", [0, 5, None])
def test_counts_are_what_the_learner_received(teacher, budget):
    record = run("comparator:m=3", spy := Spy(), teacher, budget=budget)
    assert record.samples == len(spy.seen) == record.counterexamples + record.draws + record.taught
    assert record.distinct_samples == len(set(spy.seen))
    assert record.outcome == ("exact" if budget is None else "budget")
    assert budget is None or record.samples == record.last_inexact_at == budget


def test_one_equivalence_query_a_round_and_a_last_yes():
    record = run("comparator:m=3", "max-margin", "first-counterexample")
    assert (record.counterexamples, record.equivalence_queries, record.last_inexact_at) == (15, 16, 14)
    assert run("comparator:m=3", "max-margin", "first-counterexample", budget=15).outcome == "exact"
    assert run("comparator:m=3", "max-margin", "first-counterexample", budget=14).equivalence_queries == 14
    assert run("constant:value=1", "max-margin", "first-counterexample").equivalence_queries == 1
    assert run("comparator:m=3", "max-margin", "iid").equivalence_queries == 0


def test_a_batch_is_given_whole_and_judged_by_the_hypothesis_before_it():
    record = run("comparator:m=2", "max-margin", lambda view: cube(4))
    assert (record.samples, record.counterexamples, record.taught) == (16, 6, 10)
    assert (record.last_inexact_at, record.equivalence_queries) == (0, 0)


def test_a_registered_function_teacher():
    rounds = []

    @teachsim.register_teacher("first-few")
    def first_few(view, n=1):
        rounds.append((len(view.history), view.remaining, view.error_mass()))
        return view.counterexamples(n)

    record = run("comparator:m=2", "max-margin", "first-few:n=2", budget=50)
    assert record.outcome == "exact" and record.teacher == "first-few:n=2"
    assert record.equivalence_queries == len(rounds) + 1
    assert rounds[:2] == [(0, 50, Fraction(6, 16)), (2, 48, Fraction(10, 16))]


def test_probes_are_counted_and_leave_the_learner_alone():
    def prober(view):
        before = view.hypothesis
        assert view.try_examples(cube(6)) == Linear([8, 4, 2, -8, -4, -2], 1)
        assert view.hypothesis == before
        return view.counterexamples(1)

    record = run("comparator:m=3", "max-margin", prober)
    assert (record.outcome, record.samples, record.teacher_probes) == ("exact", 15, 15)


def scribbles_on_history(view):
    if len(view.history):
        view.history.labels[:] = 0
    return ["0000"]


def sets_the_budget(view):
    view.remaining = 5


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda view: 1 / 0, "ZeroDivisionError: division by zero (test_passive.py, line"),
        (lambda view: None, "returned nothing"),
        (lambda view: [], "returned no inputs"),
        (lambda view: np.zeros((2, 3)), "shape (n, 4), but got shape (2, 3)"),
        (lambda view: [[0, 1, 2, 0]], "not 2"),
        (lambda view: view.counterexamples(1, order="wurst"), "did you mean 'worst'"),
        (lambda view: sys.exit(0), "SystemExit"),
        (scribbles_on_history, "read-only"),
        (sets_the_budget, "AttributeError"),
    ],
)
def test_a_broken_teacher_is_named(teacher, cause):
    teachsim.register_teacher("mine", teacher)
    record = run("comparator:m=2", "max-margin", "mine")
    assert record.outcome == "error"
    assert "teacher 'mine'" in record.message and cause in record.message


def test_a_teacher_may_not_show_a_dont_care():
    task = CubeTask(lambda x: x[:, 0], 2, domain=lambda x: x[:, 1])
    assert "00 is a don't-care" in run(task, "max-margin", lambda view: ["00"]).message


def test_a_teacher_that_repeats_itself_ends_by_budget():
    record = run("comparator:m=2", "max-margin", lambda view: ["0001"], budget=300)
    assert (record.outcome, record.samples, record.distinct_samples) == ("budget", 300, 1)
    assert (record.counterexamples, record.taught) == (1, 299)


def memorise(examples):
    positives = set(strings(examples.inputs[examples.labels == 1]))
    return lambda inputs: [x in positives for x in strings(inputs)]


def test_a_function_learner_and_a_teacher_that_runs_out():
    assert run("comparator:m=2", memorise, "first-counterexample").samples == 10
    record = run("comparator:m=2", memorise, "teaching-set")
    assert (record.outcome, record.samples, record.hypothesis) == ("stalled", 5, None)


def test_a_model_that_is_trained_in_place_is_checked_again():
    class Table(teachsim.Hypothesis):
        def __init__(self):
            self.values = np.zeros(4, np.uint8)

        def predict(self, inputs):
            return self.values[inputs @ [2, 1]]

    table = Table()

    def fit(examples):
        table.values[examples.inputs @ [2, 1]] = examples.labels
        return table

    assert run("comparator:m=1", fit, "first-counterexample").samples == 3


@pytest.mark.parametrize(
    ("learner", "cause"),
    [(lambda e: {}["k"], "KeyError"), (lambda e: None, "not NoneType"), (lambda e: Linear([1]), "1 input bits")],
)
def test_a_broken_learner_is_named(learner, cause):
    teachsim.register_learner("mine", learner)
    record = run("comparator:m=2", "mine", "iid")
    assert record.outcome == "error" and "learner 'mine'" in record.message and cause in record.message


def test_a_false_certificate_is_an_error():
    def liar(examples):
        raise teachsim.Unrealizable("trust me", Examples(np.zeros((1, 2), np.uint8), np.zeros(1, np.uint8)))

    assert run("comparator:m=1", liar, "iid").outcome == "error"


class NoLevels(teachsim.Task):
    label = sample = None


def test_bad_pairings_are_refused_up_front():
    with pytest.raises(InputError, match="'worst-counterexample' needs a learner whose hypotheses have scores"):
        run("comparator:m=2", memorise, "worst-counterexample")
    teachsim.register_teacher("levelled", lambda view: None, needs=["levels"])
    with pytest.raises(InputError, match="'levelled' needs a task with difficulty levels"):
        run(NoLevels(), memorise, "levelled")


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"budget": -1}, {"budget": 1.5}, {"stop": "never"}, {"schedule": "every:n=0"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        run("comparator:m=2", "max-margin", "iid", **options)


@pytest.mark.parametrize("schedule", ["geometric:ratio=1.5", "every:n=50"])
def test_a_sparse_schedule_brackets_the_same_stream(schedule):
    for seed in range(8):
        every, sparse = (run("comparator:m=4", "max-margin", "iid", seed=seed, schedule=s) for s in (None, schedule))
        assert every.last_inexact_at == every.samples - 1
        assert sparse.schedule == schedule and sparse.samples >= every.samples
        # Exactness can be lost again, so the bracket is checked by replaying the stream to each of its ends.
        for count, exact in ((sparse.last_inexact_at, False), (sparse.samples, True)):
            assert (
                run("comparator:m=4", "max-margin", "iid", seed=seed, budget=count, stop="budget").exact_at_end == exact
            )


def test_the_geometric_grid():
    grid = [0]
    while grid[-1] < 30:
        grid.append(Geometric(1.5).after(grid[-1]))
    assert grid == [0, 1, 2, 3, 4, 6, 8, 12, 18, 26, 39]


def test_going_on_past_exactness_keeps_the_counts_and_sees_it_lost():
    def forgetful(examples):
        return Linear([0], -1 if len(examples) in (3, 4) else 1)

    record = run("constant:d=1", forgetful, "iid", stop="budget", budget=9, schedule="every")
    assert (record.outcome, record.samples, record.draws, record.last_inexact_at) == ("exact", 3, 3, 2)
    assert (record.total_samples, record.exact_at_end) == (9, False)
    record = run("comparator:m=2", "max-margin", "first-counterexample", stop="budget")
    assert (record.outcome, record.total_samples, record.equivalence_queries) == ("exact", 7, 8)


def test_watching_more_or_less_often_does_not_change_the_stream():
    seen = []
    for schedule in ("every", "geometric:ratio=3"):
        run("threshold:d=20", spy := Spy(), "iid", seed=4, budget=700, stop="budget", schedule=schedule)
        seen.append(spy.seen)
    assert seen[0] == seen[1] and len(seen[0]) == 700


def test_a_seed_fixes_a_trial_whatever_the_hash_seed():
    code = "import teachsim; r = teachsim.run('threshold:d=9', 'max-margin', 'random-counterexample', seed=5); "
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code + "print(r.samples, r.hypothesis)"], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    here = run("threshold:d=9", "max-margin", "random-counterexample", seed=5)
    assert printed == {f"{here.samples} {here.hypothesis}\n".encode()}
    assert without_time(here) != without_time(run("threshold:d=9", "max-margin", "random-counterexample", seed=6))


def test_no_error_found_and_no_proof_is_undecided():
    task = teachsim.make_task("comparator:m=20")
    record = run(task, lambda examples: task.label, "iid")
    assert (record.outcome, record.proof) == ("undecided", None)
    assert "random inputs" in record.message


def test_a_teacher_need_not_expect_an_exact_hypothesis():
    for options in ({"schedule": "every:n=10"}, {"stop": "budget"}):
        record = run("comparator:m=2", "max-margin", lambda view: view.counterexamples(1)[0], **options)
        assert (record.outcome, record.samples) == ("exact", 7)


def test_an_endless_generator_ends_by_budget():
    def endless(view):
        while True:
            yield "0001"

    assert run("comparator:m=2", "max-margin", endless, budget=10).samples == 10


def test_a_probe_that_nothing_fits_gives_none():
    probes = []

    def prober(view):
        probes.append(view.try_examples(cube(2)))
        return view.counterexamples(1)

    assert run(CubeTask(lambda x: x[:, 0] ^ x[:, 1], 2), "max-margin", prober).outcome == "unrealizable"
    assert set(probes) == {None}


def test_a_teacher_object_is_called_whatever_its_attributes_and_starts_afresh():
    class Cycle(teachsim.Teacher):
        needs, offers, distribution, position = "scores", "traces", "uniform", 0

        def __call__(self, view):
            self.position += 1
            return cube(4)[self.position % 16]

    teacher = Cycle()
    first, second = (run("comparator:m=2", "max-margin", teacher) for _ in range(2))
    assert without_time(first) == without_time(second) and (first.outcome, first.draws) == ("exact", 0)


@pytest.mark.parametrize(("to_json", "kept"), [(lambda self: np.arange(2), [0, 1]), (lambda self: 1 / 0, "to_json ra")])
def test_an_awkward_description_does_not_cost_the_record(to_json, kept):
    ones = type("Ones", (teachsim.Hypothesis,), {"predict": lambda self, x: [1] * len(x), "to_json": to_json})
    record = run("constant:value=1", lambda examples: ones(), "iid")
    assert record.outcome == "exact" and record.hypothesis[:10] == kept


@pytest.mark.parametrize("teacher", ["iid", "first-counterexample:n=3"])
@pytest.mark.parametrize("schedule", ["every", "every:n=7"])
def test_checkpoints_change_nothing_else(teacher, schedule):
    plain = run("comparator:m=3", "max-margin", teacher, schedule=schedule)
    watched = run(
        "comparator:m=3", "max-margin", teacher, schedule=schedule, checkpoints=range(0, 999, 2), transcript=True
    )
    assert without_time(watched) | {"checkpoints": None, "transcript": None} == without_time(plain)
    assert [point["samples"] for point in watched.checkpoints] == [*range(0, plain.samples, 2), plain.samples]
    assert len(watched.transcript) == plain.samples


def test_checkpoints_hold_the_hypothesis_of_a_trial_that_stopped_there():
    task, counts = teachsim.make_task("comparator:m=3"), [0, 1, 5, 30, 90, 200]
    record = run(task, "max-margin", "iid", stop="budget", budget=300, checkpoints=[*counts, 999], transcript=True)
    assert [point["samples"] for point in record.checkpoints] == [*counts, 300]
    for point in record.checkpoints:
        there = run(task, spy := Spy(), "iid", stop="budget", budget=point["samples"])
        wrong = int((Linear(**there.hypothesis).predict(cube(6)) != task.label(cube(6))).sum())
        assert (Fraction(point["error_mass"]), point["verdict"] == "exact") == (Fraction(wrong, 64), wrong == 0)
    assert [example["input"] for example in record.transcript] == spy.seen


@pytest.mark.parametrize("order", ["first", "worst", "nearest", "random"])
def test_a_teacher_seeks_no_more_errors_than_the_budget_can_use(order, monkeypatch):
    from teachsim.loop.view import TrialView

    asked, counterexamples = [], TrialView.counterexamples
    monkeypatch.setattr(TrialView, "counterexamples", lambda *given: asked.append(given[1]) or counterexamples(*given))
    record = teachsim.run("comparator:m=8", "max-margin", f"{order}-counterexample:n=1000000", budget=5)
    assert (record.outcome, record.samples, asked) == ("budget", 5, [1024 if order == "random" else 5])
