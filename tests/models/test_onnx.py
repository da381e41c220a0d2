"""ONNX files as the real exporters write them, held to the models that they were exported from."""

import json
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import teachsim
from helpers import cube
from teachsim import InputError, Linear
from teachsim.cube.functions.table import TruthTable
from teachsim.models.predicting import predict_lines

N, TASK = 6, "comparator:m=3"
INPUTS = cube(N).astype(np.float32)
extras = pytest.mark.extras
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def agrees(model, labels):
    """The verdict on the model's own table, after its count of errors on the comparator was found right."""
    wrong = np.count_nonzero(labels != teachsim.make_task(TASK).label(cube(N)))
    assert teachsim.verify(TASK, model, count=True).errors == wrong
    verdict = teachsim.verify(teachsim.CubeTask(TruthTable(labels)), model)
    assert verdict.status == "exact"
    return verdict


def random_module(seed, activation="ReLU"):
    """The module, and its labels. The seed picks the depth, the normalisations and the ending too."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    width, parts = N, []
    for depth in range(1 + seed % 2):
        norm = nn.BatchNorm1d(8 - depth)
        norm(torch.randn(4, 8 - depth) * 3)
        hidden = [getattr(nn, activation)(), norm][:: 1 if seed % 4 < 2 else -1]
        parts += [nn.Linear(width, 8 - depth), *(part for part in hidden if part is not norm or seed % 3)]
        width = 8 - depth
    columns = 1 + seed // 2 % 2
    module = nn.Sequential(nn.Flatten(), *parts, nn.Linear(width, columns)).eval()
    with torch.no_grad():
        module[-1].bias -= module(torch.tensor(INPUTS)).mean(0)
        logits = module(torch.tensor(INPUTS)).numpy()
    if seed % 5 < 2:
        module.append(nn.Sigmoid() if columns == 1 else nn.Softmax(1))
    return module.eval(), (logits[:, 0] >= 0 if columns == 1 else logits.argmax(axis=1)).astype(np.int8)


def export(module, path, dynamo=False, rows=None, shape=(N,)):
    import torch

    free = {"dynamic_shapes": ({0: "rows"},)} if dynamo else {"dynamic_axes": {"x": {0: "rows"}}}
    example = (torch.zeros(rows or 2, *shape),)
    torch.onnx.export(module, example, path, input_names=["x"], dynamo=dynamo, verbose=False, **({} if rows else free))
    return path


@extras
@pytest.mark.parametrize("seed", range(12))
def test_every_route_gives_the_modules_own_verdict_and_count(seed, tmp_path):
    from safetensors.torch import save_file

    module, labels = random_module(seed)
    assert 0 < labels.sum() < 2**N
    save_file(module.state_dict(), tmp_path / "m.safetensors")
    (tmp_path / "m.json").write_text(json.dumps({name: own.tolist() for name, own in module.state_dict().items()}))
    routes = [module, module.state_dict(), tmp_path / "m.safetensors", tmp_path / "m.json"]
    for dynamo in (False, True):
        routes.append(
            export(module, tmp_path / f"{dynamo}.onnx", dynamo, (None, 1, 5)[seed % 3], [(N,), (2, 3)][seed // 6])
        )
    for model in routes:
        assert agrees(model, labels).detail.count("read as layers") == 1


@extras
@pytest.mark.parametrize(("seed", "rows"), [(0, None), (2, 1), (5, 3), (8, None)])
def test_other_graphs_are_run(seed, rows, tmp_path):
    module, labels = random_module(seed, "Tanh")
    verdict = agrees(export(module, tmp_path / "m.onnx", rows=rows), labels)
    assert "it uses 'Tanh'" in verdict.detail
    assert "ONNX Runtime" in verdict.scope.arithmetic


@extras
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("zipmap", [True, False])
def test_scikit_learns_models(zipmap, tmp_path):
    from skl2onnx import to_onnx
    from sklearn import linear_model, neural_network, pipeline, preprocessing, tree

    mlp = partial(neural_network.MLPClassifier, (5, 4), max_iter=30, learning_rate_init=0.03, random_state=0)
    models = [
        (mlp(), True),
        (pipeline.make_pipeline(preprocessing.StandardScaler(), mlp()), True),
        (linear_model.LogisticRegression(), True),
        (mlp(activation="tanh"), False),
        (tree.DecisionTreeClassifier(max_depth=3, random_state=0), False),
    ]
    for model, is_dense in models:
        model.fit(INPUTS[::3], teachsim.make_task(TASK).label(cube(N)[::3]).astype(int))
        (path := tmp_path / "m.onnx").write_bytes(
            to_onnx(model, INPUTS[:1], options={"zipmap": zipmap}).SerializeToString()
        )
        assert ("confirms" in agrees(path, model.predict(INPUTS)).detail) == is_dense


@extras
@pytest.mark.parametrize(
    "ending",
    [
        lambda z: z.sigmoid()[:, 0],
        lambda z: z.repeat(1, 2).mul(z.new_tensor([-1, 1])).softmax(1)[:, 1],
        lambda z: (z >= 0).float(),
        lambda z: (z >= 0).long(),
        lambda z: z.tanh(),
    ],
)
def test_outputs_get_their_own_meaning(ending, tmp_path):
    module, labels = random_module(4)
    module.register_forward_hook(lambda module, inputs, output: ending(output))
    agrees(export(module, tmp_path / "m.onnx"), labels)


@extras
def test_an_integer_output_is_a_label_and_no_logit(tmp_path):
    from onnx import TensorProto, helper, numpy_helper

    rows, ones = (
        [helper.make_tensor_value_info(name, TensorProto.INT64, ["n", k])] for name, k in (("x", 2), ("y", 1))
    )
    first = numpy_helper.from_array(np.array([[1], [0]]), "w")
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"])], "first", rows, ones, [first])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (path := tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    assert teachsim.verify("constant:d=2,value=1", path, count=True).errors == 2


@extras
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_what_could_mean_several_things_is_not_guessed(tmp_path, cli):
    from skl2onnx import to_onnx
    from sklearn import linear_model, neural_network

    def written(model, labels):
        (path := tmp_path / "m.onnx").write_bytes(to_onnx(model.fit(INPUTS, labels), INPUTS[:1]).SerializeToString())
        return path

    path = written(neural_network.MLPRegressor(hidden_layer_sizes=(3,), max_iter=5, random_state=0), INPUTS[:, 0])
    assert "--outputs" in cli("verify", TASK, path)[2]
    assert cli("verify", TASK, path, "--outputs", "logits")[0] == 1
    path = written(linear_model.LogisticRegression(), np.array(["no", "yes", "both"])[INPUTS[:, :2].sum(1).astype(int)])
    assert teachsim.verify(lambda a, b, c, d, e, f: ["no", "yes", "both"][a + b], path).status == "exact"
    with pytest.raises(InputError, match="--task"):
        list(predict_lines(path, ["000000"]))


@extras
def test_external_data_is_read_only_from_beside_the_file(tmp_path, cli):
    import onnx

    (folder := tmp_path / "model").mkdir()
    module, labels = random_module(0)
    model = onnx.load(export(module, path := folder / "m.onnx"))
    onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
    agrees(path, labels)
    (folder / "m.data").rename(tmp_path / "m.data")
    assert "'m.data', which is missing" in cli("verify", TASK, path)[2]
    (folder / "link").symlink_to(tmp_path / "m.data")
    (folder / "short").write_bytes(b"1234")
    for location, cause in (
        ("../m.data", "own folder"),
        (str(tmp_path / "m.data"), "own folder"),
        ("link", "own folder"),
        ("short", "cut short"),
    ):
        for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
            entry.value = location if entry.key == "location" else entry.value
        path.write_bytes(model.SerializeToString())
        status, _, message = cli("verify", TASK, path)
        assert (status, cause in message) == (2, True)


@extras
def test_a_damaged_file_is_refused_or_read_as_the_runtime_reads_it(tmp_path):
    import onnxruntime

    data, rng, n_read = export(random_module(7)[0], tmp_path / "m.onnx").read_bytes(), np.random.default_rng(0), 0
    for _ in range(300):
        damaged = bytearray(data[: rng.integers(len(data)) if rng.random() < 0.1 else None] or b"x")
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        (path := tmp_path / "damaged.onnx").write_bytes(damaged)
        try:
            ones = teachsim.verify(f"constant:d={N}", path, count=True).errors
        except InputError:
            continue
        session = onnxruntime.InferenceSession(bytes(damaged))
        logits = session.run(None, {session.get_inputs()[0].name: INPUTS})[0]
        n_read += 1
        assert ones == logits.argmax(axis=1).sum() or np.abs(logits).max() > 1e5
    assert n_read > 50


@extras
@pytest.mark.parametrize(("task", "learner"), [(TASK, "mlp"), (TASK, "max-margin"), ("adder:m=1", "mlp")])
def test_a_trial_saves_its_network_as_onnx(task, learner, tmp_path, cli):
    import onnx
    import onnxruntime

    pieces = "--task", task, "--learner", learner, "--teacher", "random-counterexample"
    path = tmp_path / "m.onnx"
    assert cli("run", *pieces, "--save", path)[0] == 0
    onnx.checker.check_model(str(path), full_check=True)
    target = teachsim.make_task(task)
    inputs = cube(target.n_inputs)
    logits = onnxruntime.InferenceSession(path).run(["logits"], {"inputs": inputs.astype(np.float32)})[0]
    assert np.array_equal(logits >= 0, target.label(inputs).reshape(len(inputs), -1))
    assert teachsim.verify(task, path).scope.arithmetic == "exact"


@extras
def test_weights_are_written_exactly_or_with_a_warning(tmp_path):
    teachsim.save_onnx(Linear([Fraction(1, 3), Fraction(2, 3)], -1), path := tmp_path / "m.onnx")
    assert teachsim.verify("formula:a & b", path).status == "exact"
    narrow = [{"weights": [[1], [1]], "bias": [-1]}, {"weights": [[2]], "bias": [-1]}]
    wide = [{"weights": [[1, 1], [1, 1]], "bias": [0, -1]}, {"weights": [[2], [-4]], "bias": [-1]}]
    teachsim.save_onnx({"outputs": [{"layers": narrow}, {"layers": wide}]}, path)
    assert teachsim.verify("adder:m=1", path).status == "exact"
    assert list(predict_lines(path, ["00", "01", "11"])) == ["00", "01", "10"]
    with pytest.warns(UserWarning, match="rounded"):
        teachsim.save_onnx(Linear([2**60 + 1], -1), path)
    with pytest.raises(InputError, match="only a halfspace or a ReLU network"):
        teachsim.save_onnx({"formula": "a"}, path)


def test_a_missing_extra_gets_one_line(cli, tmp_path, monkeypatch):
    for name in ("onnx", "torch"):
        monkeypatch.setitem(sys.modules, name, None)
    (tmp_path / "model").write_bytes(b"\x08\x09\x12\x07pytorch")
    status, _, message = cli("verify", TASK, tmp_path / "model")
    assert (status, message.count("\n"), 'pip install ".[onnx]"' in message) == (2, 1, True)

    class Net(teachsim.TorchLearner):
        make_module = None

    with pytest.raises(InputError, match=r'needs torch.*pip install ".\[torch\]"'):
        teachsim.run(TASK, Net, "iid")
