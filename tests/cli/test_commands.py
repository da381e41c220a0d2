import json
import sys

import pytest

import teachsim
from teachsim.registry.catalog import TEACHERS

RUN = ("run", "--task", "comparator:m=3", "--learner", "max-margin")


def test_run_prints_one_record_a_line(cli):
    status, out, _ = cli(*RUN, "--teacher", "iid", "--seed", 4, "--seeds", 3, "--budget", "1e1", "--json")
    records = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [(r["seed"], r["outcome"], r["samples"]) for r in records] == [(seed, "budget", 10) for seed in (4, 5, 6)]


def test_run_shows_the_error_that_a_teacher_accepted(cli):
    teacher = ("--teacher", "sampled-counterexample:epsilon=0.5")
    status, out, _ = cli("run", "--task", "point:d=16", "--learner", "max-margin", *teacher)
    assert (
        status == 0 and "stalled after" in out and "the last hypothesis is wrong on the input 0000000000000000" in out
    )
    assert "the last hypothesis is wrong on the input" in cli(*RUN, "--teacher", "iid", "--budget", 3)[1]
    assert "wrong" not in cli(*RUN, "--teacher", "worst-counterexample")[1]


def test_run_says_when_exactness_was_lost_again(cli, tmp_path):
    (plugin := tmp_path / "forgetful.py").write_text(
        "import teachsim\n"
        "teachsim.register_learner('forgetful', lambda seen: teachsim.Linear([0], -1 if len(seen) == 3 else 1))\n"
    )
    pieces = ("--task", "constant:d=1", "--learner", "forgetful", "--teacher", "iid", "--plugin", plugin)
    status, out, _ = cli("run", *pieces, "--stop", "budget", "--budget", 9, "--schedule", "every")
    assert status == 0 and "exact after 3 samples" in out and "not exact at 9" in out


def test_a_record_of_128_inputs_verifies(cli, tmp_path):
    _, out, _ = cli(
        "run", "--task", "comparator:m=64", "--learner", "max-margin", "--teacher", "teaching-set", "--json"
    )
    record = json.loads(out)
    assert (record["outcome"], record["samples"], record["proof"]) == ("exact", 129, "shortest-path")
    (model := tmp_path / "model.json").write_text(json.dumps(record["hypothesis"]))
    assert cli("verify", "comparator:m=64", model)[:2] == (0, "exact, proved by shortest-path\n")
    status, out, _ = cli("verify", "comparator:m=64,strict=true", model, "--json")
    verdict = json.loads(out)
    assert (status, verdict["verdict"]) == (1, "refuted")
    assert verdict["counterexample"][:64] == verdict["counterexample"][64:]


@pytest.fixture
def plugin(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        """
import teachsim
print("loading")

@teachsim.register_teacher("first-two")
def first_two(view):
    '''Two at a time.'''
    print("teaching")
    return view.counterexamples(2)

teachsim.register_teacher("broken", lambda view: view.nothing)
teachsim.register_task("opaque", lambda: teachsim.CubeTask(lambda x: x[:, 0], 40))
teachsim.register_task("faulty", lambda: teachsim.CubeTask(lambda x: x[:, 9], 2))
"""
    )
    return path


def test_plugins_work_and_their_prints_stay_out_of_the_results(cli, plugin):
    status, out, _ = cli(*RUN, "--teacher", "first-two", "--plugin", plugin, "--json")
    assert (status, json.loads(out)["outcome"]) == (0, "exact")
    status, _, err = cli(*RUN, "--teacher", "broken", "--plugin", plugin)
    assert status == 1 and "teacher 'broken' raised AttributeError" in err and "mine.py, line 11" in err
    assert (
        json.loads(cli("list", "--plugin", plugin, "--json")[1])["teachers"]["first-two"]["summary"] == "Two at a time."
    )


def test_verify_exits_3_when_undecided_and_2_when_a_plugin_fails(cli, plugin):
    assert cli("verify", "opaque", "opaque", "--plugin", plugin)[0] == 3
    assert cli("verify", "faulty", "majority:d=2", "--plugin", plugin)[0] == 2


def test_inspect_counts_exactly(cli):
    facts = json.loads(cli("inspect", "comparator:m=64,strict=true", "--json")[1])
    assert (facts["inputs"], facts["positives"], facts["dont_cares"]) == (128, 2**63 * (2**64 - 1), 0)
    assert "positives      16\n" in cli("inspect", "majority")[1]


def test_list_shows_options(cli):
    out = cli("list")[1]
    assert "m=4, strict=false" in out and "equivalence-queries" in out


def test_list_shows_registered_metrics_and_methods(cli, monkeypatch):
    def spread(snapshot, draws=10):
        """How far apart."""

    def by_hand(task, hypothesis):
        """A proof by hand."""

    monkeypatch.setattr("teachsim.cli.listing.CATALOGS", {})
    monkeypatch.setattr("teachsim.loop.metrics.METRICS.entries", {})
    monkeypatch.setattr("teachsim.core.method.REGISTERED", {})
    teachsim.register_metric("spread")(spread)
    teachsim.register_method("by-hand")(by_hand)
    assert json.loads(cli("list", "--json")[1]) == {
        "metrics": {"spread": {"summary": "How far apart.", "options": {"draws": "10"}}},
        "methods": {"by-hand": {"summary": "A proof by hand.", "options": {}}},
    }
    assert "methods:\n  by-hand  A proof by hand.\n" in cli("list")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*RUN, "--teacher", "worst"), "worst"),
        ((*RUN, "--teacher", "iid:distribution=suport"), "did you mean 'support'"),
        ((*RUN, "--teacher", "iid", "--budget", "lots"), "lots"),
        ((*RUN, "--teacher", "iid", "--seeds", "0"), "--seeds"),
        ((*RUN, "--teacher", "iid", "--plugin", "absent.py"), "absent.py"),
        (("verify", "majority", "absent.json"), "absent.json"),
        (("verify", "majority", "point"), "8 input bits"),
        (("experiment", "equivalence-query"), "did you mean 'equivalence-queries'"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, arguments, cause):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "") and cause in err


def test_a_plugin_that_does_not_load_gives_its_line(cli, tmp_path):
    (path := tmp_path / "bad.py").write_text("import teachsim\ndef f(:\n")
    status, _, err = cli("list", "--plugin", path)
    assert status == 2 and "bad.py, line 2" in err


def test_a_broken_package_does_not_take_the_listing_down(cli, monkeypatch, tmp_path):
    (tmp_path / "quits_on_import.py").write_text("print('noise')\nraise SystemExit(3)")
    monkeypatch.syspath_prepend(tmp_path)
    points = {"gone": "no_such_package:teach", "quits": "quits_on_import:teach", "number": "math:pi"}
    monkeypatch.setattr("teachsim.registry.catalog._entry_points", lambda kind: points)
    monkeypatch.setattr("teachsim.cli.listing.CATALOGS", {"teacher": TEACHERS})
    status, out, _ = cli("list", "--json")
    broken = {name for name, piece in json.loads(out)["teachers"].items() if piece["summary"].startswith("BROKEN")}
    assert (status, broken) == (0, set(points)) and "iid" in out


def test_a_plugin_imports_from_its_package_and_from_the_current_folder(cli, monkeypatch, tmp_path):
    assert "--plugin" in cli(*RUN, "--teacher", "packaged")[2]
    (package := tmp_path / "project" / "package_of_plugin").mkdir(parents=True)
    (package / "__init__.py").touch()
    (tmp_path / "module_here.py").touch()
    (package / "pieces.py").write_text(
        "import teachsim, package_of_plugin, module_here\n"
        "teachsim.register_teacher('packaged', lambda view: view.counterexamples(1))"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [folder for folder in sys.path if folder])
    assert cli(*RUN, "--teacher", "packaged", "--plugin", package / "pieces.py")[0] == 0


def test_an_option_that_is_given_twice_is_not_dropped_in_silence(cli):
    trial = ("run", "--task", "majority:d=3", "--learner", "max-margin", "--teacher", "iid")
    assert cli(*trial)[2] == ""
    status, _, messages = cli(*trial, "--teacher=teaching-set", "--json", "--json")
    assert (status, messages) == (0, "warning: --teacher is given 2 times; only 'teaching-set' is used\n")
