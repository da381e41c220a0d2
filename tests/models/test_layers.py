import contextlib
import io
import json
import pickle
import zipfile
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save

import teachsim
from helpers import cube
from teachsim import CubeTask, InputError
from teachsim.cube.functions.obdd import Obdd
from teachsim.models.model_json import read_model

N = 5
INPUTS = cube(N).astype(np.int8)


def random_layers(widths, seed=0):
    """Small integers, which every float type holds and which tie often."""
    rng = np.random.default_rng(seed)
    shapes = zip([N, *widths], widths, strict=False)
    return [(rng.integers(-2, 3, shape).astype("f4"), rng.integers(-1, 2, shape[1]).astype("f4")) for shape in shapes]


def forward(layers, inputs):
    values = inputs.astype(float)
    for weights, bias in layers:
        values = np.maximum(values, 0) @ weights + bias
    return values


def labels_of(layers, inputs):
    values = forward(layers, inputs)
    return values.argmax(axis=1) if values.shape[1] == 2 else values[:, 0] >= 0


def task_of(layers):
    return CubeTask(lambda inputs: labels_of(layers, inputs), N)


def named(weights, bias, transposed=False, first=0, step=1):
    def tensors(layers):
        found = {}
        for place, (matrix, vector) in enumerate(layers):
            number = first + step * place
            found |= {weights.format(number): matrix.T if transposed else matrix, bias.format(number): vector}
        return found

    return tensors


def listed(arrays):
    return {f"arr_{place}": array for place, array in enumerate(arrays)}


def written(folder, tensors, suffix=".npz"):
    path = folder / f"model{suffix}"
    if suffix == ".npz":
        np.savez_compressed(path, **tensors)
    else:
        path.write_bytes(save({name: np.array(array, order="C") for name, array in tensors.items()}))
    return path


TORCH = named("{}.weight", "{}.bias", transposed=True, step=2)
STYLES = {
    "sequential": TORCH,
    "attributes": named("module.fc{}.weight", "module.fc{}.bias", transposed=True, first=1),
    "module-list": named("layers.{}.weight", "layers.{}.bias", transposed=True),
    "flax": named("params/Dense_{}/kernel", "params/Dense_{}/bias"),
    "keras": lambda layers: {
        name.replace("_0", ""): array for name, array in named("dense_{}/kernel:0", "dense_{}/bias:0")(layers).items()
    },
    "haiku": named("mlp/~/linear_{}/w", "mlp/~/linear_{}/b"),
    "W1": named("W{}", "b{}", first=1),
    "W1-transposed": named("W{}", "b{}", transposed=True, first=1),
    "row-biases": lambda layers: named("w_{}", "b_{}")([(weights, bias[None]) for weights, bias in layers]),
    "get_weights": lambda layers: listed(array for layer in layers for array in layer),
    "parameters": lambda layers: listed(array.T for layer in layers for array in layer),
    "leaves": lambda layers: listed(array for layer in layers for array in layer[::-1]),
    "coefs": lambda layers: listed(layer[part] for part in (0, 1) for layer in layers),
}


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("widths", [[1], [2], [7, 1], [N, N, 2], [N] * 11 + [1]], ids=str)
def test_networks_as_people_save_them(widths, style, suffix, tmp_path):
    """Square layers and more than ten of them, so that a wrong order or a transposition would fit."""
    layers = next(
        layers
        for seed in range(500)
        if 0.2 < labels_of(layers := random_layers(widths, seed), INPUTS).mean() < 0.8  # not nearly constant
    )
    verdict = teachsim.verify(task_of(layers), written(tmp_path, STYLES[style](layers), suffix))
    assert verdict.status == "exact"
    assert "-".join(map(str, [N, *widths])) in verdict.detail


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64, np.int8])
def test_types_and_missing_biases(dtype, suffix, tmp_path):
    layers = [(weights, 0 * bias) for weights, bias in random_layers([6, 1], seed=1)]
    tensors = {name: array.astype(dtype) for name, array in TORCH(layers).items() if "bias" not in name}
    path = written(tmp_path, tensors, suffix).rename(tmp_path / "no-extension")
    wrong = (labels_of(layers, INPUTS) != (INPUTS.sum(axis=1) >= 3)).sum()
    assert teachsim.verify(task_of(layers), path).status == "exact"
    assert teachsim.verify(f"majority:d={N}", path, count=True).errors == wrong


def test_dicts_of_arrays_and_names_without_numbers():
    (first, one), (second, two) = layers = random_layers([6, 1], seed=1)
    by_shape = {"hidden.weight": first.T, "hidden.bias": one, "head.weight": second.T, "head.bias": two}
    nested = {"params": {"Dense_0": {"kernel": first, "bias": one}, "Dense_1": {"kernel": second, "bias": two}}}
    vector = {"W1": first, "b1": one, "w2": second[:, 0], "b2": two[0]}
    for model in (by_shape, nested, vector):
        assert teachsim.verify(task_of(layers), model).status == "exact"


def test_two_logits_tie_as_argmax_does_and_are_subtracted_exactly():
    ties = 0
    for seed in range(20):
        layers = random_layers([4, 2], seed)
        model = read_model(json.dumps({"layers": [{"weights": w.tolist(), "bias": b.tolist()} for w, b in layers]}))
        assert (model.predict(INPUTS) == labels_of(layers, INPUTS)).all()
        ties += (np.diff(forward(layers, INPUTS)) == 0).sum()
    assert ties > 20
    # The difference is (1 + 2^-80) x - 1, whose weight no float holds.
    tiny = {"kernel": np.array([[-(2.0**-80), 1.0]]), "bias": np.array([1.0, 0.0])}
    assert teachsim.verify("formula:a", tiny).status == "exact"


def test_json_networks():
    xor = {"layers": [{"weights": [[1, "1"], [1.0, 1]], "bias": [0, -1]}, {"weights": ["2/3", "-4/3"], "bias": "-2/3"}]}
    assert teachsim.verify("formula:a ^ b", json.dumps(xor)).status == "exact"
    assert teachsim.verify("formula:a | b", xor).counterexample == "11"
    network = read_model(json.dumps(xor))
    assert read_model(json.dumps({"hypothesis": network.to_json()})).same_as(network)
    assert read_model('{"layers": [{"weights": [[1], ["1/3"]]}]}') == teachsim.Linear([1, Fraction(1, 3)])


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ("[3]", "layer 0: a layer is"),
        ('[{"weights": [[1]], "activation": "tanh"}]', "layer 0: unknown key 'activation'"),
        ('[{"weights": [[1, 2], [3]]}]', "row 1 has 1 weights and row 0 has 2"),
        ('[{"weights": [[1, NaN]]}]', "row 0, weight 1: 'nan' is not a finite"),
        ('[{"weights": [[true]]}]', "must be a number, not true"),
        ('[{"weights": [[1, 2, 3]], "bias": [0]}]', r"shape \(1, 3\) .* inputs by outputs"),
        ('[{"weights": [[1, 2]]}, {"weights": [[1, 2]]}]', "layer 1: .* need 2 rows"),
        ('[{"weights": [[1, 2, 3]]}]', "two for two logits"),
    ],
)
def test_json_networks_that_are_refused(layers, message):
    with pytest.raises(InputError, match=message):
        read_model(f'{{"layers": {layers}}}')


SQUARE, ROW, BIAS = np.ones((N, N)), np.ones((1, N)), np.ones(N)


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({}, "no arrays"),
        ({"W1": SQUARE, "b1": BIAS, "w2": BIAS}, "both as inputs by outputs and as outputs by inputs"),
        ({"up.weight": SQUARE, "down.weight": SQUARE, "out.weight": ROW}, "fit in the order .* and in the order"),
        ({"fc1.weight": SQUARE, "middle.weight": SQUARE, "fc2.weight": ROW}, "fit in the order"),
        ({"0.weight": SQUARE, "1.weight": ROW}, "no ReLU between them"),
        ({"net.0.weight": SQUARE, "net.2.weight": SQUARE, "net.3.weight": ROW}, "no ReLU between them"),
        ({"0.weight": SQUARE, "1.weight": BIAS, "1.bias": BIAS, "3.weight": ROW}, "'1.weight', of shape"),
        ({"0.weight": SQUARE, "1.running_mean": BIAS, "3.weight": ROW}, "'1.running_mean', of shape"),
        ({"embedding.weight": SQUARE, "out.weight": ROW}, "'embedding.weight', of shape"),
        ({"0.weight_g": np.ones((1, 1)), "0.weight_v": ROW}, "'0.weight_g' is an ingredient"),
        ({"0.weight": ROW, "0.weight_scale": np.ones(1)}, "'0.weight_scale' is an ingredient"),
        ({"0.weight": ROW, "0.weight_mask": ROW}, "'0.weight_mask' is an ingredient"),
        ({"0.parametrizations.weight.original": ROW}, "is an ingredient"),
        ({"0.weight": ROW, "2.bias": BIAS}, "'2.bias', of shape"),
        ({"0.weight": np.ones((3, N))}, "one output or two logits"),
        ({"0.weight": np.ones((1, 4))}, "4 input bits and the task 5"),
        (listed([SQUARE, BIAS, BIAS, BIAS, ROW]), "do not pair up"),
        (listed([ROW.T, np.ones((1, 1))]), "'arr_1', of shape"),
        ({"weight": ROW * np.inf}, "NaN or infinite"),
        ({"weight": ROW, "bias": np.array([np.nan])}, "bias of 'weight' holds a number that is NaN"),
        ({"weight": ROW * 1j}, "complex128"),
        ({"params": {"W": ROW}}, "'params' is a pickle"),
    ],
)
def test_arrays_that_are_refused(tensors, message, tmp_path):
    with pytest.raises(InputError, match=message):
        teachsim.verify(f"majority:d={N}", written(tmp_path, tensors))


def with_metadata(folder, tensors, metadata):
    (path := folder / "model.safetensors").write_bytes(save({k: v.copy() for k, v in tensors.items()}, metadata))
    return path


def test_a_layer_that_is_stored_once_and_used_twice(tmp_path):
    swap, last = (np.array([[0.0, 1], [1, 0]]), np.zeros(2)), (np.array([[2.0], [0]]), -np.ones(1))
    tensors = TORCH([swap, swap, last])
    shared = {"2.weight": "0.weight", "2.bias": "0.bias"}
    stored = {name: array for name, array in tensors.items() if name not in shared}
    path = with_metadata(tmp_path, stored, shared | {"format": "pt", "activation": "nn.ReLU()"})
    verdict = teachsim.verify(CubeTask(lambda x: x[:, 0], 2), path)
    assert verdict.status == "exact"
    assert "'2.weight' the same as '0.weight'" in verdict.detail
    assert teachsim.verify(CubeTask(lambda x: x[:, 1], 2), path).status == "refuted"


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"4.weight": "3.weight"}, "says that '4.weight' is '3.weight', but the file has no such array"),
        ({"2.weight": "0.weight"}, "both are stored"),
        ({"activation": "tanh"}, "gives 'activation' as 'tanh'"),
        ({"hidden_act": "leaky_relu"}, "gives 'hidden_act' as 'leaky_relu'"),
        ({"activations": '["relu", "gelu"]'}, "only ReLU stacks"),
    ],
)
def test_metadata_that_is_refused(metadata, message, tmp_path):
    with pytest.raises(InputError, match=message):
        teachsim.verify(f"majority:d={N}", with_metadata(tmp_path, {"0.weight": SQUARE, "2.weight": ROW}, metadata))


def test_other_metadata_is_named_in_a_warning(tmp_path):
    path = with_metadata(tmp_path, {"weight": ROW, "bias": np.array([-3.0])}, {"threshold": "0.7"})
    with pytest.warns(UserWarning, match="metadata 'threshold' is not read"):
        assert teachsim.verify(f"majority:d={N}", path).status == "exact"


def test_a_second_model_beside_a_records_hypothesis_is_refused():
    with pytest.raises(InputError, match='"formula" stands beside the "hypothesis"'):
        read_model('{"hypothesis": {"formula": "a"}, "formula": "!a"}')


def zipped(name, content, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def header_only(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: pickle.dumps([1]), "a pickle"),
        (lambda: zipped("model/data.pkl", b"."), "torch.save"),
        (lambda: zipped("W.npy", bytes(65 << 20)), "unpacked, it is larger than the limit"),
        (lambda: zipped("W.npy", b"x", zipfile.ZIP_BZIP2), "not compressed as"),
        (lambda: zipped("W.npy", header_only((10**6, 10**6))), "size that its header states"),
        (lambda: header_only((0,)), "single array"),
        (lambda: b"version https://git-lfs", "not a .npz file"),
        (lambda: b"", "empty"),
    ],
)
def test_files_that_are_refused(content, message, tmp_path, cli):
    (tmp_path / "model.npz").write_bytes(content())
    status, _, errors = cli("verify", f"majority:d={N}", tmp_path / "model.npz")
    assert status == 2
    assert "model.npz" in errors and message in errors


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_damage_never_crashes_the_reader(suffix, tmp_path):
    path = written(tmp_path, TORCH(random_layers([3, 1])), suffix)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(1, len(whole), 150):
        path.write_bytes(whole[:place])
        with pytest.raises(InputError):
            teachsim.verify(f"majority:d={N}", path)
        path.write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        with contextlib.suppress(InputError):
            teachsim.verify(f"majority:d={N}", path)


def test_a_recorded_diagram():
    n = 14
    nodes = [(n, 0, 0), (n, 1, 1)]
    for level in reversed(range(n)):
        nodes += [(level, len(nodes) - 2, len(nodes) - 1), (level, len(nodes) - 1, len(nodes) - 2)]
    model = Obdd(nodes, len(nodes) - 2, range(n)[::-1], [f"x{index}" for index in range(n)]).to_json()
    assert teachsim.verify(CubeTask(lambda x: x.sum(axis=1) % 2, n), json.dumps(model)).status == "exact"
    by_name = {"diagram": [["b", 1, 0], ["a", 0, 2]], "inputs": ["b", "a"]}
    assert teachsim.verify("formula:a & !b", by_name).status == "exact"
    for nodes, message in (([["a", 0, 2]], "earlier nodes"), ([["c", 0, 1]], "unknown input 'c'"), ([3], "node 2")):
        with pytest.raises(InputError, match=message):
            teachsim.verify("formula:a & !b", {**by_name, "diagram": nodes})
