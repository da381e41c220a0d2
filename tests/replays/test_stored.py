"""A stored trial is run again, and must match its counts or say that it does not."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import teachsim
from teachsim.loop.options import Options
from teachsim.loop.running import start_trial
from teachsim.loop.setup import prepare
from teachsim.sweeps.replaying import StoredTrial
from teachsim.sweeps.reports import TIME_LIMIT


@pytest.fixture
def store(tmp_path):
    """The store that the first release wrote."""
    return shutil.copytree(Path(__file__).parents[1] / "fixtures" / "store-version-1", tmp_path / "store")


def first_choices(store):
    row = teachsim.load(store).query("outcome == 'exact'").iloc[0]
    return {kind: row[kind] for kind in ("task", "learner", "teacher")}, row


def flags(choices):
    return [f"--{key}={value}" for key, value in choices.items()]


def test_two_stored_trials_are_replayed_with_their_counts(store, page, read_page, cli):
    choices, row = first_choices(store)
    status, out, err = cli("replay", store, "--out", page, *flags(choices), "--beside", "seed=1", "--json")
    assert (status, err.count("its counts match")) == (0, 2)
    assert json.loads(out.splitlines()[0])["samples"] == row.samples
    assert [trial["seed"] for trial in read_page(page)] == ["0", "1"]


def test_a_trial_that_comes_out_otherwise_says_so_everywhere(store, page, cli):
    choices, row = first_choices(store)
    with closing(sqlite3.connect(store / "trials.sqlite")) as db, db:
        db.execute("UPDATE trials SET record = json_set(record, '$.samples', 999)")
    difference = f"does not match the stored trial: samples is {row.samples} and was 999"
    status, _, err = cli("replay", store, "--out", page, *flags(choices))
    assert status == 1 and difference in err and difference in page.read_text()
    with pytest.warns(UserWarning, match=difference):
        assert teachsim.replay(store, page, **choices).samples == row.samples


def test_what_is_missing_or_ambiguous_is_named(store, page, cli):
    chosen = flags(first_choices(store)[0])
    for arguments, cause in [
        (["--out", page], "so name the"),
        (["--out", page, "--teacher", "nobody"], "unknown stored teacher 'nobody'"),
        (["--out", page, *chosen, "--seed", 77], "with seed 77"),
        (["--out", store / "trials.sqlite", *chosen], "is the store itself"),
    ]:
        status, _, err = cli("replay", store, *arguments)
        assert status == 2 and cause in err and not page.exists()
    with pytest.raises(teachsim.InputError, match="is the store itself"):
        teachsim.replay(store, store / "trials.sqlite", **first_choices(store)[0])


def proposer(domain, rng):
    for single in ("00", "01", "10"):
        yield teachsim.Membership([single])
    yield teachsim.Propose(teachsim.Linear([1, -1]))
    yield teachsim.Membership(["11"])


@pytest.mark.parametrize(
    ("pieces", "options"),
    [
        (("comparator:m=1", proposer, "first-counterexample"), Options(stop="budget")),
        (("tomita:n=4", "l-star", "first-counterexample"), Options()),
        (("comparator:m=2", "max-margin", "first-counterexample"), Options(schedule="every:n=3")),
    ],
)
def test_a_replay_stops_and_matches_wherever_the_time_limit_fell(pieces, options):
    def new_trial():
        return start_trial(prepare(*pieces, options=options), followed=True)

    first, reports = new_trial(), []
    while first.outcome is None:
        reports.append(first.record(brief=True).to_json())
        first.step()
    for report in filter(lambda report: report["samples"] or report["last_inexact_at"] is not None, reports):
        outcome = report["outcome"].replace("interrupted", "error")
        stored, again = StoredTrial(first.setup, report | {"outcome": outcome, "message": TIME_LIMIT}), new_trial()
        while again.outcome is None and not stored.is_reached(again):
            again.step()
        assert stored.mismatch(again.record()) is None and again.samples <= report["total_samples"]
