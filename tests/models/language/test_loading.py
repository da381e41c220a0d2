"""What cannot or must not be loaded gets one line that says what to do. The hub here is a server on 127.0.0.1."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

pytestmark = pytest.mark.extras


@pytest.fixture
def refusal(cli):
    def message(model):
        status, out, err = cli("verify", "comparator:m=2", f"lm:model={model}")
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err

    return message


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny["gpt2"], tmp_path / "model")


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("status", "code", "expected"),
    [
        (404, "RepoNotFound", "there is no model or folder 'nobody/nothing'; check the name"),
        (403, "GatedRepo", "is gated; accept its terms"),
        (500, "", "the download of 'nobody/nothing' failed"),
        (None, "", "the download of 'nobody/nothing' failed"),
    ],
)
def test_a_hub_that_has_no_model_to_give(refusal, monkeypatch, tmp_path, status, code, expected):
    from huggingface_hub import constants

    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if status is not None:  # or it hangs up
                self.send_response(status)
                self.send_header("X-Error-Code", code)
                self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        try:
            assert expected in refusal("nobody/nothing") and asked
        finally:
            server.shutdown()


def test_offline(refusal, monkeypatch, tmp_path):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    assert "check the network and HF_HUB_OFFLINE" in refusal("nobody/nothing")
    assert "there is no model or folder" in refusal("a/b/c")
    assert "is not a folder" in refusal(tmp_path / "missing")
    assert "has no config.json" in refusal(tmp_path)


@pytest.mark.parametrize("route", ["alone", "index", "config"])
def test_a_pickle_is_never_opened(refusal, folder, route):
    if route == "config":
        configure(folder, transformers_weights="adapter_model.bin")
    else:
        (folder / "model.safetensors").unlink()
    if route == "index":
        (folder / "model.safetensors.index.json").write_text('{"weight_map": {"w": "pytorch_model.bin"}}')
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        (folder / name).write_bytes(b"not even a pickle")
    assert "a pickle is never read" in refusal(folder)


def test_a_models_own_code_is_never_run(refusal, folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})
    assert "needs code of its own" in refusal(folder) and not (folder / "ran").exists()


def test_weights_in_shards_load_and_a_changed_folder_is_read_again(cli, refusal, folder):
    from transformers import AutoModelForCausalLM

    expected = cli("verify", "comparator:m=3", f"lm:model={folder}", "--count")[:2]
    AutoModelForCausalLM.from_pretrained(folder).save_pretrained(folder, max_shard_size="50KB")
    (folder / "model.safetensors").unlink(missing_ok=True)
    assert cli("verify", "comparator:m=3", f"lm:model={folder}", "--count")[:2] == expected
    configure(folder, n_layer=3)
    assert "lacks weights" in refusal(folder)


def test_other_folders_that_will_not_do(refusal, folder):
    assert "the device 'abacus' cannot be used" in refusal(f"{folder},device=abacus")
    for path in folder.glob("tokenizer*"):
        path.unlink()
    assert "tokenizer" in refusal(folder)
    (folder / "model.safetensors").write_bytes(b"damaged")
    assert "cannot be loaded as a language model" in refusal(folder)
    (folder / "config.json").write_text('{"model_type": "bert"}')
    assert "is a text encoder" in refusal(folder)
