"""PyTorch modules as models and as hypotheses, and the learner that trains them."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import teachsim
from helpers import ROOT, cube
from teachsim import InputError
from teachsim.cube.functions.table import TruthTable
from teachsim.models.predicting import predict_lines
from teachsim.testing import check_learner

pytestmark = pytest.mark.extras
N = 6


@pytest.fixture(scope="module", autouse=True)
def _torch():
    global torch, nn
    import torch
    from torch import nn


def wrapped(forward, *parts):
    class Module(nn.Module):
        def __init__(self):
            super().__init__()
            self.parts = nn.ModuleList(parts)

        def forward(self, x):
            return forward(x, *self.parts)

    return Module()


def own_task(module, threshold=0.0):
    with torch.no_grad():
        values = module.eval()(torch.tensor(cube(N), dtype=torch.float32)).reshape(2**N, -1)
    return teachsim.CubeTask(
        TruthTable((values.argmax(1) if values.shape[1] == 2 else values[:, 0] >= threshold).numpy())
    )


def layers(seed, last=1):
    torch.manual_seed(seed)
    first, second = nn.Linear(N, 8), nn.Linear(8, last)
    with torch.no_grad():
        second.bias -= second(torch.relu(first(torch.full((1, N), 0.5))))[0]  # so that both labels occur
    return first, second


def pruned(first, second):
    from torch.nn.utils import prune

    return nn.Sequential(prune.l1_unstructured(first, "weight", 0.3), nn.ReLU(), second)


def hooked(first, second):
    second.register_forward_hook(lambda module, inputs, output: -output)
    return nn.Sequential(first, nn.ReLU(inplace=True), nn.Dropout(), second)


DENSE = {
    "functional": lambda a, b: wrapped(lambda x, a, b: b(a(x.view(x.size(0), -1).float()).relu())[:, 0], a, b),
    "signs": lambda a, b: wrapped(lambda x, a, b: b(torch.relu(a(2 * x - 1) / 3)).squeeze(-1), a, b),
    "matmul": lambda a, b: wrapped(lambda x, a, b: torch.relu(x @ a.weight.T + a.bias) @ b.weight[0] + b.bias, a, b),
    "no-relu": lambda a, b: nn.Sequential(nn.Flatten(), a, nn.Identity(), b),
    "pruned": pruned,
    "weight-norm": lambda a, b: nn.Sequential(nn.utils.parametrizations.weight_norm(a), nn.ReLU(), b),
}
OPAQUE = {
    "tanh": (lambda a, b: nn.Sequential(a, nn.Tanh(), b), "uses tanh"),
    "skip": (lambda a, b: wrapped(lambda x, a, b: b(a(x).relu()) + x[:, :1] - 0.5, a, b), "earlier value"),
    "hook": (hooked, "uses neg"),
    "reversed": (lambda a, b: wrapped(lambda x, a, b: b(a(x[:, [5, 4, 3, 2, 1, 0]]).relu()), a, b), "uses getitem"),
    "leaky": (lambda a, b: nn.Sequential(a, nn.LeakyReLU(1e-9), b), "uses leaky_relu"),
    "compiled": (lambda a, b: torch.jit.script(nn.Sequential(a, nn.ReLU(), b)), "out of sight"),
}


@pytest.mark.parametrize("kind", DENSE)
def test_dense_modules_get_a_real_valued_proof_and_a_proof_file(kind, tmp_path):
    for seed in range(4):
        module = DENSE[kind](*layers(seed))
        verdict = teachsim.verify(own_task(module), module, proof=tmp_path / "proof.json")
        assert (verdict.status, verdict.scope.arithmetic) == ("exact", "exact")
        assert "forward pass confirms" in verdict.detail
        assert "no proof file" not in verdict.detail


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("kind", OPAQUE)
def test_any_other_module_is_judged_by_what_it_computes(kind):
    make, reason = OPAQUE[kind]
    module = make(*layers(0))
    verdict = teachsim.verify(own_task(module), module, outputs="logits")
    assert (verdict.status, "float32 forward pass" in verdict.scope.arithmetic) == ("exact", True)
    assert reason in verdict.detail


@pytest.mark.parametrize("escape", [lambda x: x.tolist(), lambda x: x.numpy(), lambda x: x.data, lambda x: x])
def test_a_single_planted_error_is_not_read_away(escape):
    def forward(x, line):
        output = line(x)
        for place, row in enumerate(escape(x)):
            if [int(bit) for bit in row] == planted:
                output[place] = -1
        return output

    planted, line = [1, 0] * 7, nn.Linear(14, 1)
    line.load_state_dict({"weight": torch.zeros(1, 14), "bias": torch.ones(1)})
    verdict = teachsim.verify("constant:d=14,value=1", wrapped(forward, line), outputs="logits")
    assert verdict.counterexample == "10" * 7


def test_a_reading_that_the_outputs_do_not_bear_out_is_dropped():
    first, second = layers(0)
    module = wrapped(
        lambda x, a, b: b(torch.jit.script(nn.Hardtanh(-0.1, 0.1, inplace=True))(a(x)).relu()), first, second
    )
    with pytest.warns((DeprecationWarning, FutureWarning)):
        verdict = teachsim.verify(own_task(module), module, outputs="logits")
    assert (verdict.status, "own outputs are not those" in verdict.detail) == ("exact", True)


def test_endings_and_the_meaning_of_outputs():
    for last, ending, threshold in (
        (1, nn.Sigmoid(), 0.5),
        (2, nn.Softmax(1), None),
        (2, nn.LogSoftmax(1), None),
        (2, nn.Identity(), None),
    ):
        first, second = layers(1, last)
        module = nn.Sequential(first, nn.ReLU(), second, ending)
        assert teachsim.verify(own_task(module, threshold), module).scope.arithmetic == "exact"
    first, second = layers(1)
    squashed = nn.Sequential(first, nn.ReLU(), second, nn.Sigmoid())
    assert teachsim.verify(f"constant:d={N},value=1", squashed, outputs="logits").status == "exact"


@pytest.mark.parametrize("activation", ["ReLU", "Tanh"])
def test_a_learner_function_returns_a_module_of_which_a_copy_is_kept(activation):
    def learner(examples):
        if len(examples):
            nn.init.constant_(module[2].bias, -100)
        return module

    first, second = layers(0)
    module, held = pruned(first, second), []
    module[1] = getattr(nn, activation)()
    nn.init.constant_(second.bias, 100)
    teacher = lambda view: held.append(view.hypothesis) or view.counterexamples(1)  # noqa: E731
    record = teachsim.run(f"constant:d={N}", learner, teacher)
    assert (record.outcome, record.samples, module.training) == ("exact", 1, True)
    assert held[0].predict(cube(N)).all()


@pytest.mark.parametrize(
    "ending",
    [
        lambda z: (z > 0).float(),
        lambda z: torch.where(z > 0, 1.0, 0.0),
        lambda z: (z.sign() + 1) / 2,
        lambda z: torch.stack([-z, z], 1).softmax(1)[:, 1],
        lambda z: z.sigmoid().clamp(0.01, 0.99),
        lambda z: (z.sigmoid() + (2 * z).sigmoid()) / 2,
        lambda z: z.tanh(),
        lambda z: z > 0,
    ],
)
def test_a_learners_outputs_get_their_own_meaning(ending):
    module = wrapped(lambda x: ending(x.sum(1) - 1.5))
    assert teachsim.run("majority:d=3", lambda examples: module, "iid", budget=0).outcome == "exact"


def test_a_learners_module_may_take_arrays_but_not_end_in_a_logarithm():
    on_arrays = wrapped(lambda x: torch.from_numpy(x).sum(1) > 1)
    assert teachsim.run("majority:d=3", lambda examples: on_arrays, "iid", budget=0).outcome == "exact"
    logarithm = wrapped(lambda x: nn.functional.logsigmoid(x.sum(1) - 1.5))
    assert "ends in a logarithm" in teachsim.run("majority:d=3", lambda examples: logarithm, "iid").message


def test_half_precision_is_judged_by_what_it_computes():
    places = 2.0 ** torch.arange(8, -1, -1)
    halves = nn.Sequential(nn.Linear(18, 2, bias=False), nn.ReLU(), nn.Linear(2, 1, bias=False))
    halves[0].weight.data, halves[2].weight.data = torch.block_diag(places, places), torch.tensor([[1.0, -1]])
    assert teachsim.verify("comparator:m=9", halves).status == "exact"
    assert teachsim.verify("comparator:m=9", halves.bfloat16(), outputs="logits").status == "refuted"


def test_a_module_that_samples_its_weights_is_not_read_as_one_sample():
    module = wrapped(
        lambda x, a: nn.functional.linear(x, a.weight + 1e-3 * torch.randn_like(a.weight), a.bias + 9), nn.Linear(3, 1)
    )
    assert "change from one call" in teachsim.verify("constant:d=3,value=1", module, outputs="logits").detail


def test_a_dense_module_that_gives_labels_is_not_taken_for_logits():
    module = nn.Linear(2, 1, bias=False)
    module.weight.data = torch.tensor([[1.0, 0]])
    with pytest.raises(InputError, match="say outputs="):
        teachsim.verify("formula:a | (b & !b)", module)
    assert teachsim.verify("formula:a | (b & !b)", module, outputs="labels").status == "exact"


def test_a_learner_with_a_plain_constructor_and_a_predict_method_is_saved(tmp_path):
    class Plain(teachsim.TorchLearner):
        def __init__(self, width=3):
            self.width = width

        def make_module(self, n_inputs, n_outputs):
            module = nn.Sequential(nn.Linear(n_inputs, self.width), nn.Tanh(), nn.Linear(self.width, n_outputs))
            module.predict = None
            return module

    teachsim.register_learner("plain")(Plain)
    teachsim.run("majority:d=3", learner := Plain(5), "first-counterexample")
    teachsim.save_learner(learner, tmp_path / "p.safetensors")
    assert list(predict_lines(tmp_path / "p.safetensors", ["011", "100"])) == ["1", "0"]


def net(activation="ReLU"):
    @dataclass
    class Net(teachsim.TorchLearner):
        width: int = 32

        def make_module(self, n_inputs, n_outputs):
            hidden = nn.Linear(n_inputs, self.width), nn.BatchNorm1d(self.width), nn.Dropout(0.05)
            return nn.Sequential(*hidden, getattr(nn, activation)(), nn.Linear(self.width, n_outputs))

    return Net


def recurrent():
    class Gru(teachsim.TorchLearner):
        def make_module(self, n_inputs, n_outputs):
            parts = nn.Embedding(n_inputs, 8), nn.GRU(8, 16, batch_first=True), nn.Linear(16, n_outputs)
            return wrapped(lambda x, embed, gru, out: out(gru(embed(x))[0]), *parts)

    return Gru


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        ("comparator:m=2", net),
        ("adder:m=1", net),
        (lambda a, b, c: ["none", "some", "some", "all"][a + b + c], net),
        ("parity-check:max_length=4", recurrent),
        ("cycle-navigation:n=3,max_length=2", recurrent),
        ("addition:base=2,max_length=2", recurrent),
    ],
)
def test_the_adapter_learns_and_a_saved_one_goes_on_alike(task, kind, tmp_path):
    Learner, before = kind(), torch.random.get_rng_state()
    teachsim.register_learner("mine")(Learner)
    learner = Learner()
    assert teachsim.run(task, learner, "first-counterexample").outcome == "exact"
    assert torch.equal(before, torch.random.get_rng_state())
    teachsim.save_learner(learner, path := tmp_path / "net.safetensors")
    assert teachsim.verify(task, path).status == "exact"

    teachsim.run(task, learner, "first-counterexample", budget=2)
    teachsim.save_learner(learner, path)
    loaded, target = teachsim.load_learner(path), teachsim.make_task(task)
    for own in (learner, loaded):
        own.update(target.examples(target.sample(6, np.random.default_rng(0))))
        own.hypothesis()
    assert all(map(torch.equal, learner.module.state_dict().values(), loaded.module.state_dict().values()))


def test_the_adapter_keeps_the_learners_contract():
    check_learner(net()(max_steps=20))


def test_the_users_own_optimiser_takes_the_steps():
    class Quasi(net("Tanh")):
        def make_optimizer(self, parameters):
            return torch.optim.LBFGS(parameters, lr=0.1, max_iter=3)

    learner = Quasi(batch_size=4, max_steps=10)
    assert teachsim.run("majority:d=3", learner, "iid", budget=8).outcome in ("exact", "budget")
    assert learner.optimizer.state_dict()["state"][0]["n_iter"] > 0


def test_a_module_of_the_wrong_shape_is_named():
    class Wide(teachsim.TorchLearner):
        def make_module(self, n_inputs, n_outputs):
            return nn.Linear(n_inputs, 3)

    record = teachsim.run("majority:d=3", Wide, "iid")
    assert (record.outcome, "shape" in record.message) == ("error", True)
    with pytest.raises(InputError, match="bits or from words"):
        teachsim.run("logic", Wide, "iid")


def test_a_saved_learner_of_version_2_opens():
    teachsim.register_learner("mine")(net())
    assert (
        teachsim.verify("comparator:m=2", ROOT / "tests" / "fixtures" / "torch-version-2.safetensors").status == "exact"
    )


def test_the_manuals_learner_is_exact_in_a_sweep_and_repeats(cli, tmp_path):
    manual = (ROOT / "docs" / "guides" / "bring-your-own-model.md").read_text()
    plugin, study = (manual.split(f"```{language}\n")[1].split("```")[0] for language in ("py", "toml"))
    (tmp_path / "my_net.py").write_text(plugin)
    (tmp_path / "study.toml").write_text(study)
    counts = []
    for out in (tmp_path / "first", tmp_path / "second"):
        assert cli("sweep", tmp_path / "study.toml", "--out", out, "--jobs", 2)[0] == 0
        rows = [json.loads(line) for line in cli("export", out, "--format", "jsonl")[1].splitlines()]
        counts.append(sorted((row["task"], row["seed"], row["outcome"], row["samples"]) for row in rows))
    assert counts[0] == counts[1]
    assert {row[:1] + row[2:3] for row in counts[0]} == {("comparator:m=6", "exact")}
