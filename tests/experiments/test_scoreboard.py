import json
import re

import pytest

from teachsim.analysis.scoreboard import Score, plot_scoreboard
from teachsim.analysis.summary import Cell
from teachsim.registry.catalog import TEACHERS

PLUGIN = """
import teachsim

@teachsim.register_teacher("$x^$")
def busy(view):
    view.count_probes(1000)
    return view.counterexamples(1)
"""


def run(cli, folder, *options):
    status, table, _ = cli("experiment", "curricula", "--jobs", 1, "--out", folder, *options)
    assert status == 0
    rows = {row[0]: row[1:] for line in table.splitlines() if len(row := re.split(r"\s{2,}", line)) > 1}
    return rows, table, [json.loads(line) for line in (folder / "records.jsonl").read_text().splitlines()]


def test_every_registered_teacher_is_scored_or_refused(cli, tmp_path):
    (plugin := tmp_path / "busy.py").write_text(PLUGIN)
    options = "--task", "majority:d=3", "--learner", "max-margin", "--seeds", 7, "--plugin", plugin
    rows, table, records = run(cli, tmp_path, *options)
    assert {name.partition(":")[0] for name in rows} >= {*TEACHERS.built_in, "$x^$"}
    assert rows["iterative"] == ["refused"] and "refused: teacher 'iterative' needs a learner with gradients" in table
    for teacher in ("iid", "level-replay", "$x^$"):
        counts, probes = (
            sorted(record[key] for record in records if record["teacher"] == teacher)
            for key in ("samples", "teacher_probes")
        )
        # Of seven trials, the 95% interval of the median runs from the least to the most.
        assert rows[teacher] == ["every", f"{counts[3]} ({counts[0]} to {counts[6]})", f"{probes[3]:,}", "7 exact"]
    assert {record["seed"] for record in records} == set(range(100, 107))
    assert (tmp_path / "curricula.png").exists() and (tmp_path / "curricula.pdf").exists()


def test_the_plot_has_a_row_only_for_a_teacher_that_ran_in_some_panel():
    def rows(board):
        return [label.get_text() for label in plot_scoreboard(board).get_yticklabels()]

    refused = Score("refused", refusal="it needs gradients")
    board = {Cell("task", learner, teacher): refused for learner in "ab" for teacher in ("nowhere", "once")}
    assert rows(board) == []
    assert rows(board | {Cell("task", "b", "once"): Score("5", median=5)}) == ["once"]


def test_iid_and_curricula_share_the_schedule_and_budget_of_a_costly_learner(cli, tmp_path):
    options = "--task", "comparator:m=6", "--learner", "max-margin:solver=cvxpy", "--seeds", 1, "--budget", 16
    teachers = "--teacher", "iid", "--teacher", "easy-to-hard"
    rows, _, records = run(cli, tmp_path, *options, *teachers, "--schedule", "geometric:ratio=2")
    assert [record["teacher"] for record in records] == ["iid", "easy-to-hard:batch=geometric:ratio=2.0"]
    for teacher in ("iid", "easy-to-hard"):
        assert rows[teacher][0] == "geometric:ratio=2.0" and rows[teacher][1].startswith("> 16")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--teacher", "level-reply"], "did you mean 'level-replay'"),
        (["--task", "comparater"], "did you mean 'comparator'"),
        (["--learner", "max-margn"], "did you mean 'max-margin'"),
        (["--schedule", "often"], "schedule"),
        (["--learner", "max-margin", "--teacher", "iterative"], "gradients"),
    ],
)
def test_a_mistake_is_an_error_and_not_a_refusal(cli, tmp_path, options, cause):
    status, table, message = cli("experiment", "curricula", "--out", tmp_path, *options)
    assert (status, table) == (2, "") and cause in message
