"""From a name or a folder to a Hugging Face model. Weights are read from safetensors only, and no code is fetched."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.core.extras import import_extra
from teachsim.models.language.network import Network

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_DOWNLOADED = [
    *("config.json", "generation_config.json", _WEIGHTS, _INDEX, "model-*.safetensors"),
    *("tokenizer*.json", "special_tokens_map.json", "added_tokens.json", "vocab.json", "vocab.txt", "merges.txt"),
    "*.model",  # SentencePiece
]
_ONLY_DATA = {"trust_remote_code": False, "local_files_only": True}


def load(name: str, device: str) -> Network:
    """The network of this folder or name on the hub. The latest one is kept, since every trial asks for it."""
    import_extra("torch", "lm")
    import_extra("transformers", "lm")
    folder = Path(os.path.expanduser(name))
    if not folder.is_dir():
        if folder.exists() or name.startswith((".", "/", "~")):
            raise InputError(f"{name} is not a folder; give one that save_pretrained wrote, or a name on the hub")
        folder = _download(name)
    return _load(name, folder.absolute(), device, tuple(sorted(_stamps(folder))))


def _stamps(folder: Path) -> Iterator[tuple[str, int]]:
    return ((path.name, path.stat().st_mtime_ns) for path in folder.iterdir() if path.is_file())


@lru_cache(maxsize=16)
def _download(name: str) -> Path:
    """Download a model from the hub. Transformers could do so, but it also asks a web service to convert pickles."""
    hub, errors = import_extra("huggingface_hub", "lm"), import_extra("huggingface_hub.errors", "lm")
    try:
        with nullcontext() if sys.stderr.isatty() else _quietly():
            return Path(hub.snapshot_download(name, allow_patterns=_DOWNLOADED, ignore_patterns="*/*"))
    except errors.GatedRepoError:
        raise InputError(f"the model {name!r} is gated; accept its terms on the hub, and run hf auth login") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"there is no model or folder {name[:200]!r}; check the name, as in distilbert/distilgpt2, "
            "or run hf auth login if the model is private"
        ) from None
    except Exception as error:
        raise InputError(
            f"the download of {name!r} failed ({_first_sentence(error.__cause__ or error)}); "
            "check the network and HF_HUB_OFFLINE and try again, or give a folder that holds the model"
        ) from None


@lru_cache(maxsize=1)
def _load(name: str, folder: Path, device: str, stamps: object) -> Network:
    """Load a model's folder. ``stamps`` only keys the cache, so that a changed folder is loaded again."""
    import torch
    import transformers

    _refuse_unsafe(name, folder)
    try:
        with _quietly():
            config = transformers.AutoConfig.from_pretrained(folder, **_ONLY_DATA)
            kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else _causal_kind(name, config)
            # A configuration may name compiled kernels on the hub as its attention.
            model, report = kind.from_pretrained(
                folder,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation="eager",
                experts_implementation="eager",
                output_loading_info=True,
                **_ONLY_DATA,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_ONLY_DATA)
    except InputError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(f"{name} needs code of its own, which is never run; {_USE_A_FUNCTION}") from None
        raise InputError(f"{name} cannot be loaded as a language model: {_first_sentence(error)}") from None
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} lacks weights that a language model needs, such as {missing[0]}")
    if not tokenizer("Answer", add_special_tokens=False).input_ids:
        raise InputError(f"{name} has no tokenizer; save one to the same folder")
    try:
        return Network(name, model.to(device).eval().requires_grad_(False), tokenizer)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {device!r} cannot be used: {_first_sentence(error)}") from None


_USE_A_FUNCTION = "load it yourself, and pass a function from prompts to texts to teachsim.LanguageModel"


def _causal_kind(name: str, config: Any) -> Any:
    import transformers

    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
        raise InputError(f"{name} is a text encoder; choose a causal or an encoder-decoder model")
    return transformers.AutoModelForCausalLM


def _refuse_unsafe(name: str, folder: Path) -> None:
    """Refuse a folder with files that could lead Transformers to a pickle, or to code from elsewhere."""
    config = _read_json(name, folder / "config.json")
    files = [_WEIGHTS]
    if not (folder / _WEIGHTS).is_file() and (folder / _INDEX).is_file():
        shards = _read_json(name, folder / _INDEX).get("weight_map")
        files = list(map(str, shards.values())) if isinstance(shards, dict) else files
    if "transformers_weights" in config:
        files.append(str(config["transformers_weights"]))
    for file in dict.fromkeys(files):
        if not (file.endswith(".safetensors") and (folder / file).is_file()):
            raise InputError(
                f"{name} does not have its weights as safetensors ({file[:80]}), and a pickle is never read; "
                "if you trust the model, load it yourself and write it with save_pretrained"
            )
    if config.get("quantization_config") or (folder / "adapter_config.json").exists():
        raise InputError(f"{name} is quantised or has an adapter; {_USE_A_FUNCTION}")


def _read_json(name: str, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        raise InputError(f"{name} has no {path.name} that can be read, so it is not a Transformers model") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide progress bars and the report on loading. The problems that matter in that report become errors instead."""
    from transformers import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _first_sentence(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")[:200] or type(error).__name__
