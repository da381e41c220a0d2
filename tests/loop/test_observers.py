"""Rounds, the transcript's flags, and the record of a trial that has not ended."""

import numpy as np
import pytest

import teachsim
from helpers import exact_labels
from teachsim import Draw, Equivalence, Linear, Membership
from teachsim.loop.options import Options
from teachsim.loop.running import start_trial
from teachsim.loop.setup import prepare


def column(record, key):
    return [entry[key] for entry in record.transcript]


@pytest.mark.parametrize(
    ("teacher", "schedule", "rounds"),
    [
        ("iid", "every", list(range(1, 21))),
        ("iid", "every:n=8", [1] * 8 + [2] * 8 + [3] * 4),
        ("random-counterexample:n=4", "every", sorted([1, 2, 3, 4, 5] * 4)),
    ],
)
def test_an_example_is_an_error_of_the_hypothesis_held_before_its_round(teacher, schedule, rounds):
    pieces = "comparator:m=5", "max-margin", teacher
    record = teachsim.run(*pieces, budget=20, schedule=schedule, transcript=True)
    assert column(record, "round") == rounds
    for entry in record.transcript:
        model = teachsim.run(*pieces, budget=rounds.index(entry["round"]), schedule=schedule).hypothesis
        [predicted] = exact_labels(model["weights"], model["bias"], np.array([list(map(int, entry["input"]))]))
        assert entry["error"] is bool(predicted != entry["label"])


def asker(domain, rng):
    yield Membership(["00", "01"])
    yield Equivalence(Linear([0, 0], 0))
    yield Membership(["10"])
    yield Draw(100)
    yield Equivalence(Linear([1, -1]))


def test_each_answer_to_an_active_learner_is_a_round():
    record = teachsim.run("comparator:m=1", asker, "first-counterexample", transcript=True)
    assert column(record, "round") == [1, 1, 2, 3] + [4] * 100
    assert column(record, "error") == [None, None] + [label == 0 for label in column(record, "label")[2:]]


def test_a_hypothesis_that_cannot_judge_an_example_does_not_end_the_trial():
    def fussy(inputs):
        if len(inputs) == 3:
            raise ValueError("not three")
        return np.zeros(len(inputs), int)

    record = teachsim.run("comparator:m=2", lambda _: fussy, "iid", budget=3, schedule="every:n=3", transcript=True)
    assert (record.outcome, column(record, "error")) == ("budget", [None] * 3)


def unfinished(steps, *pieces, **options):
    trial = start_trial(prepare(*pieces, options=Options(**options)), followed=True)
    for _ in range(steps):
        trial.step()
    return trial


def test_an_unfinished_trial_counts_up_to_its_last_refutation_by_a_check_or_a_counterexample():
    trial = unfinished(8, "comparator:m=4", "max-margin", "first-counterexample", schedule="every:n=5")
    record = trial.record()
    assert (record.outcome, record.samples, record.counterexamples, record.total_samples) == ("interrupted", 6, 6, 7)
    assert trial.status().startswith("7 of at most 20,000 samples, 7 rounds, refuted at 5 samples")
    record = unfinished(8, "comparator:m=4", "max-margin", lambda _: ["00000000"], schedule="every:n=5").record()
    assert (record.samples, record.total_samples) == (5, 7)


def test_a_trial_that_is_cut_short_between_checks_stays_at_risk_while_it_would_have_been_seen_exact():
    pieces = "comparator:m=3", "max-margin", "first-counterexample"
    assert teachsim.run(*pieces, schedule="every:n=100").samples == 15
    trial = unfinished(2, *pieces, schedule="every:n=100")
    known = []
    while trial.outcome is None:
        known.append(trial.record().samples)
        trial.step()
    assert known == list(range(15))


def test_an_active_learner_was_not_exact_wherever_it_asked_for_more():
    records = [unfinished(steps, "comparator:m=1", asker, "first-counterexample").record() for steps in range(5)]
    assert [record.samples for record in records] == [0, 0, 2, 3, 4]
    assert [record.last_inexact_at for record in records] == [None, None, 2, 2, 2]


def test_an_unfinished_trial_that_has_been_exact_stays_so():
    pieces = "comparator:m=1", "max-margin", "iid"
    record = unfinished(30, *pieces, stop="budget").record()
    assert (record.outcome, record.samples) == ("exact", teachsim.run(*pieces).samples)
    assert record.message.startswith("interrupted") and record.total_samples > record.samples


def test_the_status_names_the_piece_at_work():
    phases = []

    def note(result):
        phases.append(trial.status().rpartition(", ")[2])
        return result

    pieces = lambda _: note(lambda x: note(np.zeros(len(x), int))), lambda view: note(["00"])
    trial = unfinished(0, "comparator:m=1", *pieces, budget=1)
    trial.run()
    assert list(dict.fromkeys(phases)) == ["training", "proving", "choosing examples"]


def test_verify_takes_a_record_with_its_seed():
    record = teachsim.run("threshold:d=6", "max-margin", "worst-counterexample", seed=3)
    assert [teachsim.verify(record.task, record, seed=seed).status for seed in (0, 3, 4)] == ["exact"] * 2 + ["refuted"]
    with pytest.raises(teachsim.InputError, match="holds no model"):
        teachsim.verify("comparator:m=1", teachsim.run("comparator:m=1", lambda _: lambda x: x[:, 0], "iid", budget=0))
