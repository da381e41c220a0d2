"""Asking verify, run and sweeps for proof files."""

import json
import random
import runpy

import numpy as np
import pytest

import teachsim
from helpers import ROOT, ripple_network, shared
from proof_cases.meaning import holds, tables
from teachsim import CubeTask, InputError, PieceError, ReluNetwork
from teachsim.checker import diagrams, reading
from teachsim.checker.clauses import refute
from teachsim.cube.evidence.refutation import refutation
from teachsim.cube.evidence.source_forms import source_form
from teachsim.cube.functions.bits import from_indices
from teachsim.cube.functions.circuit import Circuit, Gate
from teachsim.cube.functions.table import TruthTable
from teachsim.sequences import WordTask


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof.json"


def checked(path):
    teachsim.check_proof(path)
    return json.loads(path.read_text())


def methods(path):
    return {entry["method"] for entry in checked(path)["evidence"]}


@pytest.mark.parametrize(
    ("task", "learner", "teacher"),
    [
        ("comparator:m=3", "perceptron", "first-counterexample"),
        ("comparator:m=3", "obdd", "first-counterexample"),
        ("majority:d=5", "cdnf", "first-counterexample"),
        ("parity:d=6", "parity", "iid"),
        ("conjunction:d=6", "elimination", "iid"),
        ("horn:d=6", "horn", "first-counterexample"),
        ("adder:m=2", "max-margin", "first-counterexample"),
        ("parity:d=4", "max-margin", "iid"),
        ("tomita:n=5", "l-star", "first-counterexample"),
        ("modular-arithmetic:modulus=2", "l-sharp", "first-counterexample"),
        ("addition:base=2,max_length=4", "rpni", "first-counterexample"),
    ],
)
def test_a_trial_writes_a_true_claim(path, task, learner, teacher):
    record = teachsim.run(task, learner, teacher, proof=path)
    claim = checked(path)["claim"]
    assert (record.proof_file, claim["statement"]) == (str(path), record.outcome)
    assert holds(claim)
    plain = teachsim.run(task, learner, teacher).to_json()
    assert record.to_json() | {"seconds": 0, "proof_file": None} == plain | {"seconds": 0}


def test_the_taught_comparator_at_64_bits(cli, path):
    pieces = "--task", "comparator:m=64", "--learner", "max-margin", "--teacher", "teaching-set"
    status, printed, _ = cli("run", *pieces, "--proof", path, "--json")
    proof = checked(path)
    assert (status, proof["claim"]["model"]) == (0, json.loads(printed)["hypothesis"])
    assert "all 2^128 inputs" in cli("check", path)[1]
    proof["claim"]["task"]["bias"] = -1  # > in place of >=
    path.write_text(json.dumps(proof))
    assert cli("check", path)[0] == 1
    with pytest.raises(InputError, match="is rejected"):
        teachsim.check_proof(path)


def test_a_network_is_bounded_on_subcubes(path):
    network = ReluNetwork(ripple_network(7))
    teachsim.verify("comparator:m=7", network, proof=path)
    proof = checked(path)
    assert proof["claim"]["model"] == network.to_json()
    assert 1 < proof["evidence"][0]["tree"].count("b") < 4**7 / 20


def test_a_task_of_many_inputs(path):
    teachsim.verify("point:d=1500", "point:d=1500", proof=path)
    assert methods(path) == {"subcubes"}


def test_a_model_is_put_in_the_tasks_order(path, tmp_path):
    (tmp_path / "model.csv").write_text(
        "b,c,a,y\n" + "".join(f"{k >> 2},{k >> 1 & 1},{k & 1},{int(k == 3)}\n" for k in range(8))
    )
    assert teachsim.verify("formula:text=a&!b&c", tmp_path / "model.csv", proof=path).status == "exact"
    assert checked(path)["claim"]["model"] == {"table": "00000100"}


def test_a_model_with_dont_cares_stands_as_it_was_given(path, tmp_path):
    (file := tmp_path / "f.pla").write_text(".i 3\n.o 1\n.ilb a b c\n1-0 1\n01- -\n")
    teachsim.verify(file, file, proof=path)
    claim = checked(path)["claim"]
    assert claim["task"] == claim["model"] == {"formula": "a & !c"}
    assert tables(claim["scope"]["domain"], ["a", "b", "c"]) == [[1, 1, 0, 0, 1, 1, 1, 1]]


def test_circuits_of_any_depth_and_with_any_names_are_spelled_faithfully():
    rng, names = random.Random(0), ["g1", "g_2", "a b", '"', "0", "&"]
    for size in (3, 30, 30, 3000):
        wires = [[rng.randrange(2 * max(0, 5 + k - 2), 2 * (7 + k)), rng.randrange(14)] for k in range(size)]
        gates = [Gate(tuple(pair), is_xor=rng.random() < 0.6) for pair in wires]
        circuits = [Circuit(6, gates, 2 * (6 + size) - back) for back in (0, 1)]
        expected = [circuit.predict(from_indices(range(64), 6)).tolist() for circuit in circuits]
        assert tables(source_form(circuits, names, "task"), names) == expected


def test_the_solvers_refutation_is_followed_step_by_step():
    holes = 6
    pigeons = [tuple(range(1 + holes * p, 1 + holes * (p + 1))) for p in range(holes + 1)]
    apart = [(-a[h], -b[h]) for a in pigeons for b in pigeons if a < b for h in range(holes)]
    steps = refutation(pigeons + apart)
    assert len(steps) > 100
    refute(pigeons + apart, steps, reading.Limits())
    with pytest.raises(reading.Rejected):
        refute([(*pigeons[0], 99), *pigeons[1:], *apart], steps, reading.Limits())


def test_clauses_take_over_where_diagrams_grow_too_large(path, monkeypatch):
    monkeypatch.setattr(diagrams, "MAX_ENTRIES", 100)
    pairs = [(f"a{i}", f"b{i}") for i in range(20)]
    text = "|".join(f"({a}&{b})" for a, b in pairs)
    teachsim.verify(f"formula:text={text}", {"formula": "|".join(f"({a}^({a}&!{b}))" for a, b in pairs)}, proof=path)
    assert methods(path) == {"clauses"}


@pytest.mark.parametrize(
    ("task", "model", "reason"),
    [
        ("majority:d=3", "point:d=3", "the verdict is refuted"),
        ("majority:d=3", lambda x: x.sum(axis=1) > 1, "the model is an opaque predictor"),
        ("majority:d=3", lambda x2, x0, x1: x0 + x1 + x2 > 1, "the model is a Python function"),
        (lambda x0, x1, x2: x0 + x1 + x2 > 1, "majority:d=3", "the task is a Python function"),
        (CubeTask(lambda x: x[:, 0], 1), {"formula": "x0"}, "the task is an opaque predictor"),
        (CubeTask(TruthTable(np.array([0, 1])), domain=lambda x: x[:, 0]), {"formula": "x0"}, "domain is an opaque"),
        (lambda a, b: a + b, lambda a, b: a + b, "outputs are classes"),
        ("adder:m=1", lambda x: np.stack([x[:, 0] & x[:, 1], x[:, 0] ^ x[:, 1]], 1), "opaque predictor"),
        (WordTask(lambda word: word.count("1") % 2, "01", max_length=3), "parity-check", "task is a Python function"),
        ("parity-check:max_length=3", lambda words: [word.count("1") % 2 for word in words], "opaque predictor"),
    ],
)
def test_a_verdict_without_a_proof_file_says_why_and_writes_nothing(path, task, model, reason):
    path.write_text("older")
    with pytest.warns(UserWarning, match=f"{reason}.*is an older file"):
        verdict = teachsim.verify(task, model, proof=path)
    assert reason in verdict.detail
    assert (verdict.status, path.read_text()) == (teachsim.verify(task, model).status, "older")


@pytest.mark.parametrize(
    ("task", "learner", "budget", "reason"),
    [
        ("comparator:m=4", "perceptron", 2, "the outcome is budget"),
        ("majority:d=3", "parity", None, "hypotheses are weights"),
        ("threshold:weights=2/1/1/-1,bias=-2", "max-margin:tied=true", None, "another one fits"),
    ],
)
def test_so_does_a_trial(path, task, learner, budget, reason):
    target = teachsim.make_task(task)
    target.symmetry = "all"
    with pytest.warns(UserWarning, match=reason):
        record = teachsim.run(target, learner, "first-counterexample", budget=budget, proof=path)
    assert reason in record.no_proof_file
    assert (record.proof_file, path.exists()) == (None, False)


def test_a_proof_past_the_checkers_reach_is_given_up(path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_WORK", 10**7)
    with pytest.warns(UserWarning, match="the tree of subcubes takes more.*enumeration takes more"):
        assert teachsim.verify("comparator:m=10", ReluNetwork(ripple_network(10)), proof=path).status == "exact"
    assert not path.exists()


def test_a_false_exact_that_gets_past_the_verifier_is_caught(path):
    class Careless(teachsim.Method):
        def witness(self):
            return []

    teachsim.register_method("careless")(lambda task, hypothesis: Careless())
    task = "comparator:m=40"
    with pytest.raises(PieceError, match="disagree"):
        teachsim.verify(task, f"{task},strict=true", proof=path)
    strict = teachsim.make_task(f"{task},strict=true").structure.target
    record = teachsim.run(task, lambda examples: strict, "iid", budget=1, proof=path)
    assert (record.outcome, path.exists(), "disagree" in record.message) == ("error", False, True)


def test_a_failed_write_keeps_the_verdict():
    with pytest.warns(UserWarning, match="cannot be written"):
        assert teachsim.verify("point:d=3", "point:d=3", proof="/dev/full").status == "exact"


def test_inputs_may_be_named_as_the_constants_are(path):
    task = CubeTask(Circuit(2, [Gate((2, 4), is_xor=True)], 7), input_names=["0", "1"])
    teachsim.verify(task, TruthTable(np.array([1, 0, 0, 1])), proof=path)
    assert holds(checked(path)["claim"])
    teachsim.verify(CubeTask(Circuit(2, [], 0), input_names=["0", "1"]), {"weights": [0, 0], "bias": -1}, proof=path)
    assert holds(checked(path)["claim"])


def test_an_output_that_is_no_halfspace_is_named(path):
    teachsim.run("adder:m=2", "max-margin", "first-counterexample", proof=path)
    assert 'outputs: ["sum0"]' in teachsim.check_proof(path)


def test_a_bad_path_is_refused_before_the_work(cli, tmp_path):
    pieces = "run", "--task", "point:d=3", "--learner", "max-margin", "--teacher", "iid", "--proof"
    for arguments, cause in (
        ([tmp_path], "folder"),
        ([tmp_path / "no" / "p"], "missing"),
        (["p", "--seeds", 2], "{seed}"),
    ):
        status, printed, message = cli(*pieces, *arguments)
        assert (status, printed, cause in message) == (2, "", True)
    assert cli(*pieces, tmp_path / "{seed}.json", "--seeds", 2)[0] == 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["0.json", "1.json"]


def test_a_sweep_keeps_its_proofs(tmp_path):
    grid = {"tasks": ["majority:d=3", "parity:d=4"], "learners": "max-margin", "teachers": "iid", "seeds": 3}
    teachsim.sweep(tmp_path, jobs=1, progress=False, proofs=True, budget=8, **grid)
    rows = teachsim.load(tmp_path).to_dict("records")
    assert {"unrealizable", "budget"} <= {row["outcome"] for row in rows}
    for row in rows:
        if row["outcome"] == "budget":
            assert (row["proof_file"], row["no_proof_file"]) == (None, "the outcome is budget")
        else:
            assert checked(tmp_path / row["proof_file"])["claim"]["statement"] == row["outcome"]


@pytest.mark.slow
def test_c432_against_a_rewritten_copy(path, tmp_path):
    original = shared("circuits/c432.bench")
    rewritten = runpy.run_path(ROOT / "benchmarks" / "rewriting.py")["rewritten"]
    (tmp_path / "copy.bench").write_text(rewritten(original.read_text()))
    teachsim.verify(original, tmp_path / "copy.bench", proof=path)
    assert len(checked(path)["evidence"]) == 7


def test_a_learned_protocol_model(path):
    teachsim.run(shared("automata/TCP_Linux_Client.dot"), "l-sharp", "first-counterexample", proof=path)
    assert len(checked(path)["evidence"][0]["states"]) == 15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pieces", "scope"),
    [
        (("comparator:m=8", "mlp", "near-miss"), "all 2^16 inputs"),
        (("addition:base=10", "discrete-rnn", "random-counterexample"), "words of every length"),
    ],
)
def test_trained_networks(path, pieces, scope):
    teachsim.run(*pieces, proof=path)
    assert scope in teachsim.check_proof(path)


@pytest.mark.slow
def test_a_float_transformer_has_no_proof_file(path):
    with pytest.warns(UserWarning, match="floating point"):
        assert teachsim.run("point:d=2", "transformer", "first-counterexample", proof=path).outcome == "exact"
    assert not path.exists()
