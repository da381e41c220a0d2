import html
import json
import re
import shlex

import pytest

import teachsim
from teachsim.cli.experiment import Experiment

PLUGIN = """
import teachsim

@teachsim.register_teacher("broken")
def broken(view):
    raise ValueError("<script>alert(1)</script>")
"""
GRID = {"tasks": "comparator:m=2", "learners": "max-margin", "teachers": "iid", "jobs": 1, "progress": False}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page):
    return [html.unescape(block) for block in re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL)]


def records(folder):
    return teachsim.load(folder).drop(columns="seconds").to_dict("records")


def test_plot_writes_each_format_and_says_what_is_missing(cli, tmp_path):
    teachsim.sweep("s", seeds=3, **GRID)
    status, printed, messages = cli("plot", "s")
    names = [f"{name}.{suffix}" for name in ("samples", "exact-by", "error-mass") for suffix in ("png", "pdf", "svg")]
    assert (status, printed.split()) == (0, [f"s/plots/{name}" for name in names])
    for name, start in zip(names, [b"\x89PNG", b"%PDF", b"<?xml"] * 3, strict=True):
        assert (tmp_path / "s/plots" / name).read_bytes().startswith(start)
    assert 'stop = "budget"' in messages

    before = records("s")
    for command, out in [("plot", "s/trials.sqlite"), ("report", "s/trials.sqlite"), ("report", "s/trials.sqlite/x")]:
        assert cli(command, "s", "--out", out)[0] == 2
    assert records("s") == before


def test_a_report_is_self_contained_and_reproduces_its_store(cli, tmp_path):
    (tmp_path / "p.py").write_text(PLUGIN)
    (tmp_path / "study.toml").write_text(
        'tasks = "comparator:m=2"\nlearners = "max-margin"\nteachers = ["iid", "broken", "first-counterexample"]\n'
        'seeds = 3\nbudget = 64\nstop = "budget"\nplugins = "p.py"'
    )
    cli("sweep", "study.toml", "--out", "s", "--jobs", 1)
    assert cli("report", "s")[:2] == (0, "s/report.html\n")
    page = (tmp_path / "s/report.html").read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="(?!#)(.{5})', page) == ["data:"] * 4
    assert "<script" not in page and "&lt;script&gt;" in page and "3 raised" in page and "numpy " in page

    original = records("s")
    (tmp_path / "s").rename("old")
    (tmp_path / "study.toml").write_text(blocks(page)[0])
    cli(*shlex.split(blocks(page)[1])[1:], "--jobs", 1)
    assert records("s") == original


def test_a_report_gives_the_python_call_and_refuses_unfair_tests(cli, tmp_path):
    teachsim.sweep("s", seeds=2, schedule="every:n=5", **GRID)
    teachsim.sweep("s", **GRID | {"teachers": "first-counterexample"})
    cli("report", "s", "--out", "out/page.html")
    page = (tmp_path / "out/page.html").read_text(encoding="utf-8")
    assert ">refused<" in page and "The schedules differ" in page

    original = records("s")
    (tmp_path / "s").rename("old")
    exec("\n".join(blocks(page)[:2]), {})
    assert records("s") == original


@pytest.mark.parametrize("command", ["plot", "report"])
def test_a_missing_store_is_named(cli, command):
    status, _, message = cli(command, "nowhere")
    assert status == 2 and "holds no store" in message


def test_an_experiment_has_a_report_and_export_says_what_it_wrote(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("teachsim.analysis.report.plan_plots", lambda frame, x: [])  # drawing is slow, and tested above
    experiment = Experiment("mine", tmp_path, jobs=1)
    experiment.run([(experiment.cell("point:d=2", "perceptron", "iid"), [0])])
    assert cli("report", tmp_path)[0] == 0
    assert blocks((tmp_path / "report.html").read_text(encoding="utf-8"))[0].startswith("teachsim experiment mine")
    assert ["is CSV" in cli("export", tmp_path, "--out", name)[2] for name in ("a.csv", "a.xlsx")] == [False, True]


def test_a_sweep_warns_of_unequal_schedules_before_it_runs(monkeypatch, capsys):
    monkeypatch.setattr("teachsim.sweeps.sweeping.run_cells", lambda *arguments: None)
    teachsim.register_learner("costly", lambda examples: None)
    grid = {"tasks": "point:d=2", "learners": "costly", "teachers": ["iid", "first-counterexample"]}
    teachsim.sweep("s", **grid)
    assert 'schedule = "every"' in capsys.readouterr().err
    teachsim.sweep("s", schedule="every", **grid)
    assert not capsys.readouterr().err


def test_a_study_of_an_option_takes_one_command_for_each_question(cli, tmp_path, monkeypatch):
    study = 'tasks = ["point:d=3"]\nlearners = [{name = "winnow", alpha = [2, 1.5]}]\nteachers = ["iid"]\nseeds = 4'
    (tmp_path / "study.toml").write_text(study)
    cli("sweep", "study.toml", "--out", "s", "--jobs", 1)
    status, printed, _ = cli("compare", "s", "alpha=3/2", "winnow")
    assert status == 0 and "first:   winnow:alpha=1.5" in printed and "adjusted p" in printed
    [test] = json.loads(cli("compare", "s", "alpha=1.5", "alpha=2", "--json")[1])
    assert (test["learner"], test["second"]) == (None, "winnow:alpha=2") and 0 < test["p_value"] <= 1

    status, _, message = cli("plot", "s", "--x", "alfa")
    assert status == 2 and "did you mean 'alpha'" in message and not (tmp_path / "s/plots").exists()
    monkeypatch.setattr("teachsim.analysis.pages.Plot.pages", lambda plot: [])  # drawing is slow, and tested above
    assert "add --x alpha" in cli("plot", "s")[2]
    assert cli("report", "s", "--x", "alpha")[0] == 0
    page = (tmp_path / "s/report.html").read_text(encoding="utf-8")
    assert "Samples against alpha" in page and ">alpha=1.5</td>" in page and "Growth in alpha" in page
    assert blocks(page)[0].startswith(study) and blocks(page)[-1].endswith("report s --x alpha")
