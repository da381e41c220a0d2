"""Progress, and what Ctrl-C leaves."""

import json
import os
import signal
import subprocess
import sys

import pytest

import teachsim
from teachsim.core import progress

PLUGIN = """
import hashlib, os, signal, numpy as np, teachsim
def stop(how):
    os.kill(os.getpid(), signal.SIGINT)
    if how == "hang":  # compiled code that never looks for signals
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
@teachsim.register_learner("halting")
class Halting(teachsim.Learner):
    '''Its two counters are equal except in the middle of an update.'''
    def __init__(self, where="update", how="return"):
        self.where, self.how, self.counters = where, how, np.zeros(2, int)
    def start(self, domain, rng):
        pass
    def update(self, examples):
        self.counters[0] += len(examples)
        if self.counters[0] == 3 and self.where == "update":
            stop(self.how)
        self.counters[1] += len(examples)
    def hypothesis(self):
        def predict(inputs):
            if self.counters[0] == 3 and self.where == "proof":
                stop(self.how)
            return np.zeros(len(inputs), int)
        return predict
    def pack(self):
        return {}, {"counters": self.counters}
    @classmethod
    def unpack(cls, fields, arrays):
        learner = cls()
        learner.counters = arrays["counters"]
        return learner
"""
RUN = ["run", "--task=comparator:m=2", "--teacher=first-counterexample", "--json"]
KEEP = ["--plugin=p.py", "--save=l{seed}.safetensors", "--replay=r{seed}.html", "--proof=p{seed}.json", "--seeds=2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "p.py").write_text(PLUGIN)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    yield
    signal.signal(signal.SIGINT, before)


def saved_counters():
    from safetensors.numpy import load_file

    return load_file("l0.safetensors")["counters"].tolist()


def command(*arguments):
    return [sys.executable, "-m", "teachsim", *arguments]


def test_ctrl_c_ends_the_round_and_keeps_the_record_the_learner_and_the_page(cli, tmp_path):
    status, out, err = cli(*RUN, *KEEP, "--learner=halting", "--transcript")
    record = json.loads(out)
    assert (status, record["outcome"], record["samples"], len(record["transcript"])) == (130, "interrupted", 3, 3)
    assert saved_counters() == [3, 3] and "after 3 samples" in err and "interrupted" in record["no_proof_file"]
    assert "interrupted after 3 samples" in (tmp_path / "r0.html").read_text() and not os.path.exists("r1.html")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_hypothesis_that_ctrl_c_left_unchecked_is_not_called_wrong(cli, tmp_path):
    (tmp_path / "q.py").write_text(
        "import os, signal, teachsim\n"
        "@teachsim.register_learner('right')\n"
        "def right(examples):\n"
        "    if len(examples) == 3: os.kill(os.getpid(), signal.SIGINT)\n"
        "    return lambda x: x[:, 0] >= x[:, 1]\n"
        "teachsim.register_teacher('same')(lambda view: ['00'])\n"
    )
    pieces = "--task=comparator:m=1", "--learner=right", "--teacher=same", "--plugin=q.py"
    status, out, _ = cli("run", *pieces, "--stop=budget", "--schedule=every:n=10")
    assert status == 130 and "exact after 0 samples" in out and "not checked at 3" in out


@pytest.mark.slow
@pytest.mark.parametrize("where", ["update", "proof"])
def test_ctrl_c_is_heard_inside_compiled_code_and_the_saved_learner_is_whole(where):
    arguments = command(*RUN, *KEEP, f"--learner=halting:where={where},how=hang")
    ended = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
    record, (first, second) = json.loads(ended.stdout), saved_counters()
    assert (ended.returncode, record["outcome"], record["samples"], record["total_samples"]) == (
        130,
        "interrupted",
        2,
        3,
    )
    assert first == second and (first == 3 if where == "proof" else first < 3)
    assert f"as it was after {first} sample" in ended.stderr and os.path.exists("r0.html")


@pytest.mark.slow
def test_a_log_hears_of_a_long_fit_in_jax_and_ctrl_c_ends_it():
    arguments = command(*RUN, "--learner=mlp:steps=1000000000", "--save=l.safetensors")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("1 round, refuted at 0 samples, training" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            record = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert (process.returncode, record["outcome"]) == (130, "interrupted")
    assert teachsim.load_learner("l.safetensors").hypothesis().to_json() == record["hypothesis"]


def test_a_log_gets_few_lines_and_each_figure_has_its_unit(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    with progress.Progress(3600, "steps", title="Training") as display:
        for now in range(1, 3601):  # noqa: B007
            display.advance()
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "Training: 5 of 3,600 steps in 5 s, about 59 min 55 s left" and len(lines) == 17


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--beside=seed=1"], "give --replay too"),
        (["--replay=r.html", "--beside=iid"], "KEY=VALUE"),
        (["--replay=r.html", "--beside=teacher=nobody"], "unknown teacher"),
        (["--replay=r.html", "--beside=seed=x"], "whole number"),
        (["--replay=r.html", "--beside=seed=1", "--beside=seed=2"], "twice"),
        (["--replay=r.html", "--seeds=2"], "{seed}"),
        (["--replay=r.html", "--proof=./r.html"], "the same file"),
        (["--replay=none/r.html"], "cannot be written"),
    ],
)
def test_bad_flags_are_refused_before_any_trial(flags, cause, cli):
    status, out, err = cli(*RUN, "--learner=max-margin", *flags)
    assert (status, out) == (2, "") and cause in err
