import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import teachsim
from helpers import cube
from teachsim import InputError
from teachsim.agents.learners.max_margin import MaxMargin

TASK = "comparator:m=2"
GAP = np.array([2.0, 1, -2, -1])
INPUTS = cube(4)
LABELS = teachsim.make_task(TASK).label(INPUTS)


def test_errors_are_counted(cli):
    status, printed, _ = cli("verify", "comparator:m=40", "comparator:m=40,strict=true", "--count", "--json")
    assert status == 1
    assert (json.loads(printed)["errors"], json.loads(printed)["domain_size"]) == (2**40, 4**40)
    assert "wrong on 0 of 16 inputs" in cli("verify", TASK, TASK, "--count")[1]
    assert "errors" not in teachsim.verify(TASK, TASK).to_json()


def test_a_count_out_of_reach_keeps_the_verdict():
    verdict = teachsim.verify("comparator:m=30", lambda x: x[:, 0], count=True)
    assert (verdict.status, verdict.errors) == ("refuted", None)
    assert "cannot be counted exactly" in verdict.detail


def test_dont_cares_count_as_errors_only_in_the_model(tmp_path):
    (partial := tmp_path / "partial.pla").write_text(".i 2\n.o 1\n.type fr\n11 1\n00 1\n")
    (full := tmp_path / "full.pla").write_text(".i 2\n.o 1\n1- 1\n")
    verdict = teachsim.verify(partial, full, count=True)
    assert (verdict.errors, verdict.domain_size) == (1, 2)
    for task in (full, "threshold:weights=1/0,bias=-1"):
        assert teachsim.verify(task, partial, count=True).errors == 3


def test_logits_and_probabilities_are_never_guessed():
    def logits(x):
        return x @ GAP / 8

    def probabilities(x):
        return 1 / (1 + np.exp(-logits(x)))

    assert teachsim.verify(TASK, logits, outputs="logits").status == "exact"
    assert teachsim.verify(TASK, probabilities, outputs="probabilities").status == "exact"
    assert teachsim.verify(TASK, lambda x: np.stack([0 * logits(x), logits(x)], 1), count=True).errors == 4  # the ties
    for model, outputs, message in (
        (probabilities, None, 'say outputs="logits"'),
        (logits, "probabilities", "not a probability"),
        (lambda x: logits(x) * np.nan, "logits", "NaN"),
        (lambda x: logits(x) >= 0, "logits", "labels and not logits"),
        (logits, "logit", "did you mean 'logits'"),
        (TASK, "logits", "outputs is only for"),
    ):
        with pytest.raises(InputError, match=message):
            teachsim.verify(TASK, model, outputs=outputs)


def test_a_learner_is_verified_only_once_it_has_started():
    learner = MaxMargin()
    with pytest.raises(InputError, match="run a trial with it first"):
        teachsim.verify(TASK, learner)
    teachsim.run(TASK, learner, "teaching-set")
    assert teachsim.verify(TASK, learner).status == "exact"


def test_scikit_learn_models():
    tree = pytest.importorskip("sklearn.tree").DecisionTreeClassifier(random_state=0)
    assert teachsim.verify(TASK, tree.fit(INPUTS, LABELS)).status == "exact"
    with pytest.raises(InputError, match="4 input bits and the task 6"):
        teachsim.verify("comparator:m=3", tree)
    with pytest.raises(InputError, match="gives labels"):
        teachsim.verify(TASK, tree, outputs="logits")
    table = pd.DataFrame(cube(2), columns=["b", "a"])
    assert teachsim.verify("formula:a & !b", tree.fit(table, table.a > table.b)).status == "exact"


@pytest.mark.extras
def test_pytorch_modules(tmp_path):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    module = nn.Sequential(nn.Linear(4, 2, bias=False), nn.ReLU(), nn.Dropout(0.5), nn.Linear(2, 1, bias=False))
    module.load_state_dict({"0.weight": torch.tensor(np.stack([GAP, -GAP])), "3.weight": torch.tensor([[1.0, -1]])})
    module[1].eval()
    for dtype in ("float32", "bfloat16"):
        verdict = teachsim.verify(TASK, module.to(getattr(torch, dtype)), outputs="logits")
        assert verdict.status == "exact" and dtype in verdict.detail
        pytest.importorskip("safetensors.torch").save_file(module.state_dict(), tmp_path / "model.safetensors")
        assert teachsim.verify(TASK, tmp_path / "model.safetensors").status == "exact"
        assert teachsim.verify(TASK, module.state_dict()).status == "exact"
    assert [part.training for part in module] == [True, False, True, True]
    assert teachsim.verify(TASK, nn.Sequential(module, nn.Sigmoid()), outputs="probabilities").status == "exact"
    with pytest.raises(InputError, match="say outputs="):
        teachsim.verify(TASK, nn.Sequential(module, nn.Tanh()))
    with pytest.raises(InputError, match="fails on a batch"):
        teachsim.verify("comparator:m=3", module, outputs="logits")
    torch.save(module.state_dict(), tmp_path / "model.pt")
    with pytest.raises(InputError, match="torch.save"):
        teachsim.verify(TASK, tmp_path / "model.pt")


def test_verifying_imports_no_framework():
    code = f"import sys, teachsim; teachsim.verify({TASK!r}, lambda x: x[:, 0]); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "teachsim.models.verifying" in loaded
    assert not loaded & {"torch", "sklearn", "jax"}


def test_every_output_of_two_files_is_compared(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "adder": ".o 2\n.ob carry sum\n11 10\n01 01\n10 01\n",
        "swapped": ".o 2\n.ob sum carry\n11 01\n01 10\n10 10\n",
        "no-sum": ".o 2\n11 10\n",
        "carry": ".o 1\n11 1\n",
    }.items():
        (tmp_path / f"{name}.pla").write_text(f".i 2\n{text}")
    status, printed, _ = cli("verify", "adder.pla", "no-sum.pla")
    assert status == 1 and "output 1 (sum)" in printed
    assert teachsim.verify("adder.pla", "swapped.pla").status == "exact"
    assert "is 2 bits and the model's is one bit" in cli("verify", "adder.pla", "carry.pla")[2]
    assert teachsim.verify("file:path=adder.pla,output=0", "carry.pla").status == "exact"
    assert "only output 0 (carry) of 2" in teachsim.verify("adder.pla", "threshold:weights=1/1,bias=-2").detail
    printed = cli("run", "--task", "adder.pla", "--learner", "max-margin", "--teacher", "teaching-set")[1]
    assert "exact on output 0 (carry) of 2 after" in printed
