import csv
import io
import json
import os
import sqlite3
import subprocess
import sys

import pytest

import teachsim
from teachsim import InputError, load, sweep
from teachsim.sweeps.store import FILE_NAME, Result, Store

GRID = {
    "tasks": ["comparator:m=2..3", "threshold:d=5"],
    "learners": "max-margin",
    "teachers": ["iid", "random-counterexample"],
    "seeds": 6,
}
ONE = {"tasks": "comparator:m=2", "learners": "max-margin", "jobs": 1}


def rows(folder, **options):
    with Store(folder) as store:
        return [row | {"seconds": 0} for row in store.rows(**options)]


def test_one_job_two_jobs_and_run_give_the_same_records(tmp_path):
    for jobs in (1, 2):
        assert sweep(tmp_path / str(jobs), **GRID, jobs=jobs, transcript=True).ran == 36
    stored = rows(tmp_path / "1", transcripts=True)
    assert stored == rows(tmp_path / "2", transcripts=True)
    for row in stored:
        pieces = row["task"], row["learner"], row["teacher"]
        alone = teachsim.run(*pieces, seed=row["seed"], checkpoints="geometric:ratio=2", transcript=True)
        assert (alone.to_json() | {"seconds": 0}).items() <= row.items()
    assert stored[0]["resolved_task"] == "comparator:m=2,strict=false,levels=bands"
    assert stored[0]["versions"]["teachsim"] == teachsim.__version__
    assert os.listdir(tmp_path / "1") == [FILE_NAME]


def test_running_again_does_only_what_is_missing(tmp_path):
    sweep(tmp_path, **ONE, teachers="iid", seeds=3)
    before = load(tmp_path)
    assert (
        sweep(tmp_path, **ONE | {"tasks": "comparator:strict=false,m=2"}, teachers="iid", seeds=3, budget=1e7).ran == 0
    )
    grown = sweep(tmp_path, **ONE, teachers=["iid", "teaching-set", "iid"], seeds="1..4")
    assert (grown.ran, grown.outcomes, grown.superseded) == (2 + 4, {"exact": 8}, 0)
    after = load(tmp_path)
    assert after.seed.tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4]
    assert after.seconds[:3].tolist() == before.seconds.tolist()


def test_a_changed_budget_supersedes_and_loses_nothing(tmp_path):
    for budget, ran, outcome in [(3, 2, "budget"), (50, 2, "exact"), (3, 0, "budget")]:
        assert sweep(tmp_path, **ONE, teachers="first-counterexample", seeds=2, budget=budget).ran == ran
        assert load(tmp_path).outcome.tolist() == [outcome] * 2
    everything = load(tmp_path, superseded=True)
    assert everything[["budget", "superseded"]].values.tolist() == [[50, True]] * 2 + [[3, False]] * 2


def test_changed_files_are_noticed_and_found_beside_the_sweep_file(tmp_path, cli):
    (tmp_path / "s.toml").write_text(
        'tasks = ["f.truth"]\nlearners = ["max-margin"]\nteachers = ["mine", "teaching-set"]\nplugins = ["p.py"]\n'
    )
    (tmp_path / "f.truth").write_text("1000\n")
    (tmp_path / "p.py").write_text(
        "import teachsim\nfrom how_many import N\nteachsim.register_teacher('mine', lambda v: v.counterexamples(N))\n"
    )
    (tmp_path / "how_many.py").write_text("N = 1\n")

    def ran():
        command = [
            sys.executable,
            "-B",
            "-m",
            "teachsim",
            "sweep",
            tmp_path / "s.toml",
            "--out",
            tmp_path,
            "--jobs",
            "1",
        ]
        return int(subprocess.check_output(command).split()[1])

    assert [ran(), ran()] == [2, 0]
    for file, old, new, expected in [
        ("p.py", "(N)", "(N + 1)", 1),
        ("how_many.py", "1", "3", 1),
        ("f.truth", "00\n", "10\n", 2),
    ]:
        (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
        assert ran() == expected, file
    assert len(load(tmp_path)) == 2


def notebook_cell(text):
    """Runs text as IPython does: in a module called __main__, from a file name that means nothing."""
    exec(compile("import teachsim\n" + text, f"/ipykernel_{os.urandom(4).hex()}.py", "exec"), {"__name__": "__main__"})


def test_a_notebook_cell_reaches_the_workers_and_its_changes_are_noticed(tmp_path):
    cell = """
N = {n}
ORDERS = {{"first", "worst", "nearest"}}
def pick(view): return view.counterexamples(N, min(ORDERS))
@teachsim.register_teacher("mine")
class Mine:
    def __call__(self, view): return pick(view)
"""
    for n, ran, queries in [(1, 1, 8), (1, 0, 8), (99, 1, 3)]:
        notebook_cell(cell.format(n=n))
        assert sweep(tmp_path, **ONE, teachers="mine").ran == ran
        assert load(tmp_path).equivalence_queries[0] == queries


def test_an_installed_package_offers_pieces_by_entry_point(tmp_path):
    site = tmp_path / "site"
    (info := site / "extra-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[teachsim.teachers]\nextra = extra_teachers:first\n")
    (site / "extra_teachers.py").write_text("def first(view): return view.counterexamples(1)\n")
    code = f"import teachsim; teachsim.sweep('out', **{ONE}, teachers='extra')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert load(tmp_path / "out").samples.tolist() == [7]


def test_trials_that_raise_hang_or_die_are_recorded_and_can_be_retried(tmp_path):
    mended = tmp_path / "mended"

    @teachsim.register_teacher("moody")
    def moody(view, folder: str):
        seed = view.rng.bit_generator.seed_seq.entropy
        print("noise on standard output")
        if not os.path.exists(folder):
            while seed == 2:
                pass
            {1: lambda: 1 / 0, 3: lambda: os._exit(7), 4: lambda: os.kill(os.getpid(), 9)}.get(seed, int)()
        return view.counterexamples(1)

    study = {**ONE, "teachers": f"moody:folder={mended}", "seeds": 7, "time_limit": 1.5}
    summary = sweep(tmp_path, **study)
    assert summary.outcomes == {"exact": 3, "error": 4} and "ZeroDivisionError" in summary.failures[0]
    frame = load(tmp_path)
    assert frame.failure.tolist() == [None, "raised", "timeout", "crashed", "crashed", None, None]
    assert frame.samples.isna().tolist() == [False, False, False, True, True, False, False]
    assert frame.samples[2] == frame.last_inexact_at[2] == 0  # it hung after its first check
    assert "1.5 s" in frame.message[2] and "status 7" in frame.message[3] and "signal 9" in frame.message[4]
    mended.mkdir()
    assert sweep(tmp_path, **study).ran == 0
    assert sweep(tmp_path, **study, retry_failed=True).ran == 4
    assert load(tmp_path).samples.tolist() == [7] * 7


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"seed": 3}, "did you mean 'seeds'"),
        ({"teachers": None}, "teachers is missing"),
        ({"teachers": []}, "teachers is empty"),
        ({"teachers": ["iid", "idd"]}, "did you mean 'iid'"),
        ({"teachers": [lambda view: None]}, "register_teacher"),
        ({"tasks": "comparator:m=64", "teachers": "nearest-counterexample"}, "cannot run on task 'comparator:m=64'"),
        ({"tasks": "comparator:m=1..999", "teachers": "first-counterexample:n=1..999"}, "limit is 100,000"),
        ({"seeds": 0}, "between 1 and"),
        ({"seeds": 10**30}, "between 1 and"),
        ({"seeds": [1, -1]}, "a seed"),
        ({"budget": "lots"}, "budget"),
        ({"checkpoints": "every"}, "checkpoints"),
        ({"time_limit": 0}, "time_limit"),
        ({"jobs": 0}, "jobs"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        sweep(tmp_path / "out", **GRID | keys)
    assert not (tmp_path / "out").exists()


def test_sweep_files_as_people_save_them(tmp_path, cli):
    text = 'tasks = "majority"\r\nlearners = ["max-margin",]\r\nteachers = ["iid"] # ré\r\nbudget = 1e3\r\n'
    for encoding, ran in [("utf-8-sig", 1), ("utf-16", 0), ("latin-1", 0)]:
        (tmp_path / "s.toml").write_bytes(text.encode(encoding))
        assert cli("sweep", tmp_path / "s.toml", "--out", tmp_path)[:2] == (
            0,
            f"Ran {ran} of the grid's 1 trials{'' if ran else '; 1 already stored. In all'}: 1 exact.\n",
        )
    (tmp_path / "s.toml").write_text(text + "seeds = 1..4\n")
    status, _, err = cli("sweep", tmp_path / "s.toml", "--out", tmp_path)
    assert status == 2 and "s.toml" in err and "line 5" in err


@pytest.fixture
def huge(tmp_path):
    """A store with a count past 2^63, under a name that a spreadsheet would run."""
    record = teachsim.run("comparator:m=2", "max-margin", "iid").to_json() | {"samples": 2**70 + 1}
    pieces = {kind: {"given": "-2+3", "resolved": "@x"} for kind in ("task", "learner", "teacher")}
    with Store(tmp_path, write=True) as store:
        [cell] = store.begin_sweep({}, None, [("key", "slot", pieces)])
        store.add([(cell, Result(0, "exact", "{}", json.dumps(record)))])
    return tmp_path


def test_counts_past_63_bits_stay_exact_and_text_stays_text(huge, cli):
    assert load(huge).samples[0] == 2**70 + 1
    assert json.loads(cli("export", huge, "--format", "jsonl")[1])["samples"] == 2**70 + 1
    [row] = csv.DictReader(io.StringIO(cli("export", huge)[1]))
    assert (row["samples"], row["teacher"], row["resolved_task"]) == (str(2**70 + 1), "'-2+3", "'@x")
    assert json.loads(row["hypothesis"])["bias"] is not None
    assert cli("export", huge, "--out", huge / "a.jsonl")[:2] == (0, "")
    assert json.loads((huge / "a.jsonl").read_text())["teacher"] == "-2+3"
    assert cli("export", huge, "--out", huge / FILE_NAME)[0] == 2


@pytest.mark.parametrize(
    ("pragma", "cause"), [("user_version = 99", "newer teachsim"), ("application_id = 5", "not a")]
)
def test_a_foreign_or_newer_store_is_refused_and_left_alone(huge, pragma, cause):
    database = sqlite3.connect(huge / FILE_NAME)
    database.execute(f"PRAGMA {pragma}")
    database.close()
    before = (huge / FILE_NAME).read_bytes()
    for use in (load, lambda folder: sweep(folder, **GRID)):
        with pytest.raises(InputError, match=cause):
            use(huge)
    assert (huge / FILE_NAME).read_bytes() == before


def test_a_missing_or_damaged_store_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no store"):
        load(tmp_path)
    (tmp_path / FILE_NAME).write_text("not a database, but long enough to look at" * 9)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        sweep(tmp_path / FILE_NAME, **GRID)


@pytest.mark.parametrize(
    ("line", "cause"), [("seeds =\u00a02", "no-break"), ("```", "remove the lines"), ('seeds = "2"', "without quotes")]
)
def test_what_pasting_leaves_in_a_sweep_file_is_named(tmp_path, cli, line, cause):
    text = f'tasks = "majority"\nlearners = "max-margin"\nteachers = "iid"\n{line}\n'
    (tmp_path / "s.toml").write_bytes(text.encode())
    status, _, err = cli("sweep", tmp_path / "s.toml", "--out", tmp_path)
    assert status == 2 and cause in err


def test_a_piece_that_another_names_in_its_options_is_sent_and_tracked(tmp_path):
    cell = """
from teachsim.agents.learners.max_margin import MaxMargin
@teachsim.register_learner("mine")
class Mine(MaxMargin):
    version = {}
"""
    for version, ran in [(1, 1), (1, 0), (2, 1)]:
        notebook_cell(cell.format(version))
        summary = sweep(tmp_path, **ONE | {"learners": "uncertainty-sampling:learner=mine"}, teachers="iid")
        assert (summary.ran, summary.outcomes) == (ran, {"exact": 1})
