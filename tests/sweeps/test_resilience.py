"""Sweeps in real processes that are killed, interrupted, doubled or starved."""

import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import teachsim
from teachsim import InputError, load, sweep
from teachsim.sweeps.store import FILE_NAME

PLUGIN = """
import time, teachsim

@teachsim.register_teacher("slow")
def slow(view, seconds: float):
    time.sleep(seconds if len(view.history) == 0 else 0)
    return view.counterexamples(1, "random")
"""


class Study:
    def __init__(self, folder, seeds, seconds):
        self.out = folder / "out"
        (folder / "slow.py").write_text(PLUGIN)
        self.keys = {
            "tasks": ["comparator:m=1..2"],
            "learners": ["max-margin"],
            "teachers": [f"slow:seconds={seconds}"],
            "seeds": seeds,
            "plugins": [str(folder / "slow.py")],
        }
        self.file = folder / "sweep.toml"
        self.file.write_text("".join(f"{key} = {value}\n" for key, value in self.keys.items()))

    def command(self, *options):
        return [sys.executable, "-m", "teachsim", "sweep", self.file, "--out", self.out, *options]

    def stored(self):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{self.out / FILE_NAME}?mode=rw", uri=True)) as db:
            return db.execute("SELECT count(*) FROM trials").fetchone()[0]
        return 0

    def assert_whole(self):
        frame = load(self.out)
        expected = [
            (m, seed, teachsim.run(f"comparator:m={m}", "max-margin", "random-counterexample", seed=seed).samples)
            for m in (1, 2)
            for seed in range(self.keys["seeds"])
        ]
        assert list(zip(frame.inputs // 2, frame.seed, frame.samples, strict=True)) == expected
        with closing(sqlite3.connect(self.out / FILE_NAME)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def start():
    """Starts processes, and ends those that are left when the test does."""
    started = []

    def popen(command, **options):
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield popen
    for process in reversed(started):
        process.kill()
        process.communicate()


def after(statement, command):
    """Not preexec_fn, which would run Python in a fork of a process that may have JAX's threads."""
    return [
        sys.executable,
        "-c",
        f"import os, resource, signal, sys; {statement}; os.execv(sys.argv[1], sys.argv[1:])",
        *command,
    ]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, processes))


@pytest.mark.parametrize(("kills", "seeds"), [(6, 150), pytest.param(20, 500, marks=pytest.mark.slow)])
def test_killed_at_random_moments_it_ends_with_each_trial_once(tmp_path, start, kills, seeds):
    study, moments, progress = Study(tmp_path, seeds=seeds, seconds=0.01), random.Random(0), []
    for kill in range(kills):
        before = study.stored()
        process = start(study.command("--jobs", "2"))
        if kill % 3 == 2:  # on a busy machine the other kills may all fall into the start-up
            wait_until(lambda: study.stored() > before)  # noqa: B023
        time.sleep(moments.uniform(0, 0.1 if kill % 3 == 2 else 0.6))
        workers = psutil.Process(process.pid).children()
        process.kill()
        assert process.wait() == -signal.SIGKILL
        wait_until(lambda: gone(workers))  # noqa: B023
        progress.append(study.stored())
    assert progress == sorted(progress) and 0 < progress[-1] < 2 * seeds
    assert sweep(study.out, **study.keys).ran == 2 * seeds - progress[-1]
    study.assert_whole()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_its_sweep_even_in_mid_trial(tmp_path, start, sent, status):
    study = Study(tmp_path, seeds=4, seconds=600)
    restore_ctrl_c = "signal.signal(signal.SIGINT, signal.SIG_DFL)"
    process = start(after(restore_ctrl_c, study.command("--jobs", "2")), stderr=subprocess.PIPE, text=True)
    wait_until(lambda: len(psutil.Process(process.pid).children()) == 2)
    workers = psutil.Process(process.pid).children()
    time.sleep(1)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate(timeout=20)[1] and process.returncode == status
    wait_until(lambda: gone(workers), seconds=20)
    assert study.stored() == 0  # a trial that was cut off is not a crash


def test_two_sweeps_share_a_folder(tmp_path, start):
    study = Study(tmp_path, seeds=150, seconds=0.003)
    assert [process.wait() for process in [start(study.command("--jobs", "1")) for _ in range(2)]] == [0, 0]
    study.assert_whole()


def test_a_full_disk_is_a_clear_error_and_nothing_is_lost(tmp_path):
    study = Study(tmp_path, seeds=100, seconds=0)
    fill = "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    ended = subprocess.run(after(fill, study.command()), capture_output=True, text=True)
    assert ended.returncode == 2 and "disk is full" in ended.stderr and "Traceback" not in ended.stderr
    assert 0 < (kept := len(load(study.out))) < 200
    assert sweep(study.out, **study.keys).ran == 200 - kept
    study.assert_whole()


@pytest.mark.slow
def test_on_dask_a_killed_worker_loses_nothing(tmp_path, start):
    distributed = pytest.importorskip("distributed")
    (elsewhere := tmp_path / "cluster").mkdir()
    quiet = {"stderr": subprocess.DEVNULL, "cwd": elsewhere}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", elsewhere / "address"]
    start([sys.executable, "-m", "dask", "scheduler", "--port", "0", *local], **quiet)
    workers = [
        start([sys.executable, "-m", "dask", "worker", "--nthreads", "1", "--no-nanny", *local], **quiet) for _ in "ab"
    ]
    with distributed.Client(scheduler_file=str(elsewhere / "address"), timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        study = Study(tmp_path, seeds=100, seconds=0.02)
        process = start(study.command("--scheduler", client.scheduler.address))
        wait_until(lambda: study.stored() >= 20)
        (tmp_path / "slow.py").rename(tmp_path / "moved.py")
        workers[0].kill()
        assert study.stored() < 200 and process.wait(timeout=90) == 0
        study.assert_whole()
        wait_until(lambda: not psutil.Process(workers[1].pid).children())

        # A closure, a time limit and a file task, against the same sweep on this machine.
        hang = 1
        teachsim.register_teacher(
            "mine",
            lambda v: (
                time.sleep(99)
                if v.task.n_inputs + v.rng.bit_generator.seed_seq.entropy == 2 + hang
                else v.counterexamples(2)
            ),
        )
        (tmp_path / "and.truth").write_text("1000\n")
        keys = {
            "tasks": [tmp_path / "and.truth", "threshold:d=5"],
            "learners": "max-margin",
            "teachers": ["mine", "iid"],
        }
        frames = []
        for name, where in [("dask", {"scheduler": client}), ("local", {"jobs": 2})]:
            assert sweep(tmp_path / name, **keys, seeds=3, time_limit=2, **where).outcomes == {"exact": 11, "error": 1}
            frames.append(load(tmp_path / name).drop(columns="seconds"))
        assert frames[0].equals(frames[1])


def test_a_scheduler_that_is_not_an_address_is_refused(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach the Dask scheduler"):
        sweep(tmp_path, tasks="majority", learners="max-margin", teachers="iid", scheduler="nonsense://127.0.0.1:1")


def test_no_worker_outlives_its_sweep_inside_a_call_that_holds_the_interpreter(tmp_path, start):
    study = Study(tmp_path, seeds=1, seconds=0)
    busy = f"open({str(tmp_path / 'busy')!r}, 'w'); sum(range(10**12))  #"
    (tmp_path / "slow.py").write_text(PLUGIN.replace("time.sleep", busy))
    process = start(study.command("--jobs", "1"))
    wait_until((tmp_path / "busy").exists)
    [worker] = psutil.Process(process.pid).children()
    time.sleep(0.2)
    process.kill()
    try:
        wait_until(lambda: gone([worker]), seconds=10)
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def test_a_crash_is_seen_although_a_forked_child_lives_on(tmp_path, start):
    study = Study(tmp_path, seeds=1, seconds=0)
    (tmp_path / "slow.py").write_text(
        PLUGIN.replace("time.sleep", "import os; os._exit(3) if os.fork() else time.sleep(600)  #")
    )
    assert start(study.command("--jobs", "1")).wait(timeout=20) == 1
    assert load(study.out).failure.tolist() == ["crashed"] * 2


def test_imports_in_a_constructor_do_not_count_against_the_time_limit(tmp_path):
    (tmp_path / "heavy_library.py").write_text("import sys, time\ntime.sleep(2 * ('worker' in sys.argv[0]))\n")
    (tmp_path / "p.py").write_text("""
import teachsim
@teachsim.register_teacher("mine")
class Mine:
    def __init__(self): import heavy_library
    def __call__(self, view): return view.counterexamples(1)
""")
    keys = {"tasks": "comparator:m=1", "learners": "max-margin", "teachers": "mine", "plugins": tmp_path / "p.py"}
    assert sweep(tmp_path, **keys, seeds=2, time_limit=1.5, jobs=1).outcomes == {"exact": 2}
