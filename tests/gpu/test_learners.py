"""Each neural learner trains on a GPU. A seed fixes its trial there, and a CPU gives its model the same verdicts."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file

import teachsim
from helpers import TINY_LOGIC, TINY_REASONER

pytestmark = pytest.mark.gpu
REASONER = f"{TINY_REASONER},problems=6000,warmup_steps=10,learning_rate=0.02"
# The task to learn, the learner, the teacher, and another task on which the model has errors.
TRIALS = {
    "logic": (TINY_LOGIC, REASONER, "iid", "finite-logic:predicates=2,rules=2"),
    "logic-packed": (TINY_LOGIC, f"{REASONER},lookback=0", "iid", "finite-logic:predicates=2,rules=2"),
    "transformer": ("comparator:m=3", "transformer", "random-counterexample:n=16", "parity:d=6"),
    "word-transformer": (
        "parity-check:trace=true",
        "transformer:context=4",
        "random-counterexample:n=64",
        "tomita:n=1",
    ),
    "rnn": ("tomita:n=4,max_length=6", "rnn", "random-counterexample:n=8", "tomita:n=3,max_length=6"),
    "discrete-rnn": ("parity-check", "discrete-rnn", "random-counterexample", "tomita:n=1"),
    "mlp": ("comparator:m=4", "mlp", "random-counterexample:n=8", "parity:d=8"),
    "mlp-gelu": ("comparator:m=3", "mlp:activation=gelu,batch_size=16", "random-counterexample:n=8", "parity:d=6"),
    "logistic": ("comparator:m=3", "logistic", "random-counterexample:n=8", "parity:d=6"),
}
VERDICTS = """
import json, sys, teachsim
from teachsim.sequences.automaton import FiniteState
model = teachsim.load_learner(sys.argv[1])
counts = not isinstance(model.hypothesis(), FiniteState)  # which is judged on words of every length
verdicts = [teachsim.verify(task, model, count=counts) for task in sys.argv[2:]]
print(json.dumps([model.device, [verdict.to_json() for verdict in verdicts]]))
"""


@pytest.mark.parametrize("name", TRIALS)
def test_it_becomes_exact_twice_alike_and_a_cpu_agrees(name, gpu, spawn, tmp_path):
    task, learner, teacher, other_task = TRIALS[name]
    command = "-m", "teachsim", "run", "--task", task, "--learner", learner, "--teacher", teacher, "--json", "--save"
    paths = tmp_path / "first", tmp_path / "second"
    # Each compiles for itself, since the compiler's choices must not vary either.
    runs = [spawn(*command, paths[0]), spawn(*command, paths[1], JAX_ENABLE_COMPILATION_CACHE="false")]
    first, second = ({**json.loads(output()), "seconds": None} for output in runs)
    assert (first["outcome"], first["device"]) == ("exact", gpu) and first == second
    np.testing.assert_equal(*map(load_file, paths))

    checks = [spawn("-c", VERDICTS, paths[0], task, other_task, **where) for where in ({}, {"JAX_PLATFORMS": "cpu"})]
    on_gpu, on_cpu = (json.loads(output()) for output in checks)
    assert (on_gpu[0], on_cpu[0]) == (gpu, "cpu") and on_gpu[1] == on_cpu[1]
    assert [verdict["verdict"] for verdict in on_gpu[1]] == ["exact", "refuted"]


def test_the_workers_of_a_sweep_share_the_gpu(gpu, tmp_path):
    task, learner, teacher, _ = TRIALS["mlp"]
    here = teachsim.run(task, learner, teacher, seed=1)  # so this process holds the GPU when the workers start
    teachsim.sweep(tasks=[task], learners=[learner], teachers=[teacher], seeds=2, jobs=2, out=tmp_path)
    trials = teachsim.load(tmp_path).set_index("seed")
    assert set(trials.device) == {gpu} and set(trials.outcome) == {"exact"} and trials.samples[1] == here.samples
