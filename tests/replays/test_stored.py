"""A stored trial is run again, and must match its counts or say that it does not."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import teachsim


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
