"""State dicts with batch normalisation or pruning masks, and as JSON. These tests need no PyTorch."""

import json

import numpy as np
import pytest

import teachsim
from helpers import ROOT, cube
from teachsim import InputError
from teachsim.cube.functions.table import TruthTable

N = 5


def dense(rng, name, n_in, n_out):
    return {f"{name}.weight": rng.normal(size=(n_out, n_in)), f"{name}.bias": rng.normal(size=n_out)}


def norm(rng, name, width):
    arrays = {part: rng.normal(size=width) for part in ("weight", "bias", "running_mean")}
    arrays |= {"running_var": rng.random(width) * 1e-4, "num_batches_tracked": np.array(3)}  # so that epsilon matters
    return {f"{name}.{part}": array for part, array in arrays.items()}


def built(seed, steps):
    """A state dict, and its logits on the whole cube by plain NumPy. A step is a kind and a name."""
    rng, state, values = np.random.default_rng(seed), {}, cube(N).astype(float)
    for kind, name in steps:
        if kind == "relu":
            values = np.maximum(values, 0)
        elif kind == "norm":
            weight, bias, mean, variance, _ = (own := norm(rng, name, values.shape[1])).values()
            state, values = state | own, (values - mean) / np.sqrt(variance + 1e-5) * weight + bias
        else:
            weights, bias = (own := dense(rng, name, values.shape[1], kind)).values()
            state, values = state | own, values @ weights.T + bias
    last, middle = f"{steps[-1][1]}.bias", (values.min() + values.max()) / 2  # so that both labels occur
    return state | {last: state[last] - middle}, values - middle


def sequential(*kinds):
    return [(kind, str(place)) for place, kind in enumerate(kinds)]


def labels_of(model):
    """As the verifier sees them: its count of errors against each point function tells one label."""
    ones = teachsim.verify(f"constant:d={N}", model, count=True).errors
    points = (teachsim.CubeTask(TruthTable(row)) for row in np.eye(2**N, dtype=np.int8))
    return [int(teachsim.verify(point, model, count=True).errors < ones + 1) for point in points]


@pytest.mark.parametrize(
    "steps",
    [
        sequential(6, "norm", "relu", 1),
        sequential(6, "relu", "norm", 4, "norm", "relu", 1),
        sequential("norm", 6, "relu", 1, "norm"),
        [(6, "fc1"), ("norm", "bn1"), ("relu", ""), (6, "fc2"), ("norm", "bn2"), ("relu", ""), (1, "fc3")],
        [(6, "0.0"), ("relu", ""), ("norm", "0.2"), (6, "1.0"), ("norm", "1.1"), ("relu", ""), (1, "2.0")],
        [(6, "body.0"), ("relu", ""), ("norm", "head.0"), (1, "head.1")],
        [(6, "hidden"), ("norm", "norm"), ("relu", ""), (1, "out")],
    ],
)
def test_batch_normalisation_is_folded(steps):
    for seed in range(3):
        state, logits = built(seed, steps)
        assert logits.min() < 0 < logits.max()
        task = teachsim.CubeTask(TruthTable(logits[:, 0] >= 0))
        verdict = teachsim.verify(task, state)
        assert verdict.status == "exact"
        assert "float64" in verdict.scope.arithmetic
        assert "epsilon of 1e-05" in verdict.detail


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (sequential(6, "norm", 1), "before a ReLU or after one"),
        (sequential(6, "relu", "norm", "relu", 1), "before a ReLU or after one"),
        ([(6, "a"), ("norm", "bn"), (6, "b"), (1, "c")], "where the batch normalisation 'bn' acts"),
        (sequential(6, "norm", "norm", "relu", 1), "batch normalisation"),
    ],
)
def test_a_normalisation_whose_place_is_unclear_is_refused(steps, cause):
    with pytest.raises(InputError, match=f"{cause}.*ONNX"):
        teachsim.verify(f"constant:d={N}", built(0, steps)[0])


def test_a_mask_removes_weights():
    rng, (state, _) = np.random.default_rng(1), built(1, sequential(6, "relu", 1))
    mask, weights = rng.integers(2, size=(6, N)), state["0.weight"]
    pruned = {name: array for name, array in state.items() if name != "0.weight"}
    pruned |= {"0.weight_orig": weights, "0.weight_mask": mask.astype(np.float32)}
    assert labels_of(pruned) == labels_of(state | {"0.weight": weights * mask}) != labels_of(state)
    with pytest.raises(InputError, match="'0.weight_mask' is not a 0 or a 1"):
        teachsim.verify(f"constant:d={N}", pruned | {"0.weight_mask": mask / 2})


def test_a_state_dict_as_json(cli, tmp_path):
    state, logits = built(2, sequential(6, "norm", "relu", 1))
    lists = {name: array.tolist() for name, array in state.items()}
    (path := tmp_path / "state.json").write_text(json.dumps(lists))
    task = teachsim.CubeTask(TruthTable(logits[:, 0] >= 0))
    assert teachsim.verify(task, path).status == teachsim.verify(task, lists).status == "exact"
    for damaged in ([[1.0], [1.0, 2.0]], [["1"]], [[None]], [[2**60 + 1]]):
        path.write_text(json.dumps(lists | {"0.weight": damaged}))
        status, _, message = cli("verify", f"constant:d={N}", path)
        assert (status, "'0.weight' is not an array" in message) == (2, True)


def test_a_file_of_three_outputs_is_compared_on_all(tmp_path):
    (path := tmp_path / "f.pla").write_text(".i 2\n.o 3\n1- 100\n-1 010\n11 001\n")
    state = {"weight": [[2, 0], [0, 2], [2, 2]], "bias": [-1, -1, -3]}
    assert teachsim.verify(path, state).scope.outputs == "3 bits"
    assert teachsim.verify(path, state | {"bias": [-1, -1, -1]}).wrong_outputs == (2,)


def test_a_network_with_a_logit_for_each_output():
    half_adder = {"0.weight": [[1, 1], [1, 1]], "0.bias": [0, -1], "2.weight": [[0, 2], [2, -4]], "2.bias": [-1, -1]}
    assert teachsim.verify("adder:m=1", half_adder).status == "exact"
    assert teachsim.verify("adder:m=1", half_adder | {"2.bias": [-1, 0]}).wrong_outputs == (1,)


@pytest.mark.parametrize(
    "name",
    ["bn.safetensors", "pruned.safetensors", "state-dict.json", pytest.param("mlp.onnx", marks=pytest.mark.extras)],
)
def test_files_that_pytorch_wrote(cli, tmp_path, name):
    if not (model := ROOT.parent / "shared" / "cases" / name).exists():
        pytest.skip(f"{name} is not here")
    assert cli("verify", model.with_suffix(".pla"), model)[0] == 0
    table = model.with_suffix(".pla").read_text()
    changed = table.replace("101010 1", "101010 0") if "101010 1" in table else table.replace("101010 0", "101010 1")
    (tmp_path / "other.pla").write_text(changed)
    status, printed, _ = cli("verify", tmp_path / "other.pla", model)
    assert (status, "refuted by the input 101010" in printed) == (1, True)
