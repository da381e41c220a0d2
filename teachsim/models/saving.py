"""Trained learners on disk. A file is safetensors: arrays, and text that says what they are. None of it is code."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from inspect import getattr_static
from typing import Any, cast

import numpy as np

from teachsim.core.authorship import is_ours
from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.learner import Arrays, Fields, Learner
from teachsim.core.per_output import CopyPerOutput
from teachsim.core.specs import parameters
from teachsim.files.source import MAX_FILE_BYTES, Source, excerpt
from teachsim.files.tensors import is_safetensors, read_safetensors, safetensors_metadata
from teachsim.files.writing import check_writable, replacing
from teachsim.registry.catalog import LEARNERS

FORMAT_VERSION = 2
"""Version 2 added users' learners and several outputs. It only adds keys, so one reader serves both."""
_VERSION_KEY = "teachsim_format"


def save_learner(learner: Learner, path: str | os.PathLike[str]) -> None:
    """Write a trained learner to one file, which ``load_learner`` and ``verify`` can read.

    The file is in the safetensors format, and holds no code. An existing file is replaced whole or not at all.

    Args:
        learner: A learner with the methods ``pack`` and ``unpack``. These are ``logistic``, ``mlp``, ``transformer``,
            ``rnn``, ``discrete-rnn``, every ``NeuralLearner`` and ``TorchLearner``, and any learner of yours that
            defines both methods.
        path: The file to write.

    Raises:
        InputError: The learner cannot be saved, or the file cannot be written.

    Examples:
        >>> import tempfile
        >>> import teachsim
        >>> from teachsim.agents import Logistic
        >>> learner = Logistic()
        >>> teachsim.run("majority:d=3", learner, "first-counterexample").outcome
        'exact'
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_learner(learner, f"{folder}/majority.safetensors")
        ...     loaded = load_learner(f"{folder}/majority.safetensors")
        >>> teachsim.verify("majority:d=3", loaded).status
        'exact'
    """
    from safetensors.numpy import save

    check_saving(learner, path)
    try:
        fields, arrays = learner.pack()
        state, tensors = json.dumps(fields, default=_as_json), dict(map(_checked_array, arrays.items()))
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"pack failed to give a dict of JSON fields and a dict of arrays: {describe_exception(error)}"
        ) from error
    metadata = {_VERSION_KEY: str(FORMAT_VERSION), **_identity(_class_of(learner)), "state": state}
    if isinstance(learner, CopyPerOutput):
        metadata["per_output"] = "true"
    with replacing(path) as file:
        file.write(save(tensors, metadata))


def check_saving(learner: object, path: str | os.PathLike[str]) -> None:
    """Refuse a learner that cannot be saved, or a path that cannot be written, before any time goes on training."""
    if not _packs(kind := _class_of(learner)):
        raise InputError(
            "the learners that can be saved are logistic, mlp, transformer, rnn, discrete-rnn, and any Learner that "
            f"has the methods pack and unpack; not {kind.__name__}"
        )
    target = os.path.realpath(os.path.expanduser(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"{path} cannot be written: it is a folder or a device, not a file")
    check_writable(path)


def _as_json(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"the learner cannot be saved: it holds a {type(value).__name__}, which JSON cannot hold")
    return value.tolist()


def _checked_array(entry: tuple[object, Any]) -> tuple[str, Any]:
    name, array = entry[0], np.array(entry[1], order="C")
    if not isinstance(name, str) or name == "__metadata__":
        raise InputError(f"the learner cannot be saved: {name!r} cannot be the name of an array")
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise InputError(
            f"the learner cannot be saved: its array {name!r} holds {array.dtype}, not booleans, integers or floats"
        )
    return name, array


def load_learner(path: str | os.PathLike[str], *, optimizer: Any = None) -> Learner:
    """Read a learner that ``save_learner`` wrote.

    A file holds no code, so if the learner's class is your own, you must register or define it first.
    ``save_learner`` has an example.

    Args:
        path: The file to read.
        optimizer: The Optax optimiser of a neural learner that was given an object instead of a name. A file cannot
            hold that object, and only further training needs it.

    Returns:
        The learner. It predicts as the original did, and ``update`` goes on with its training.

    Raises:
        InputError: The file is not a saved learner, is damaged, or names a class that is not defined.
    """
    return learner_from(open_saved(path) or Source.open(path), optimizer)


def open_saved(path: str | os.PathLike[str]) -> Source | None:
    """Open a saved learner's file, to which the usual size limit does not apply. Return None for any other file."""
    try:
        if not os.path.isfile(location := os.path.expanduser(path)):
            return None
        with open(location, "rb") as file:
            start = file.read(MAX_FILE_BYTES)
            return Source(os.fspath(path), start + file.read()) if is_saved_learner(start) else None
    except OSError:
        return None  # Source.open says why


def is_saved_learner(data: bytes) -> bool:
    """Whether these bytes begin a file that ``save_learner`` wrote."""
    return is_safetensors(data) and _VERSION_KEY in safetensors_metadata(data)


def learner_from(source: Source, optimizer: Any = None) -> Learner:
    """Rebuild the learner in a file that is already open, as ``load_learner`` does."""
    if not is_saved_learner(source.data):
        raise source.error("this is not a learner that teachsim saved, or it is damaged")
    metadata = safetensors_metadata(source.data)
    if (version := str(metadata[_VERSION_KEY])) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise source.error(
            f"its format has the version {excerpt(version)}, and this teachsim reads only up to {FORMAT_VERSION}; "
            "upgrade teachsim"
        )
    try:
        unpack = _unpacker(_find_class(metadata), optimizer)
        if "per_output" in metadata:
            unpack = partial(CopyPerOutput.unpack_with, unpack)
        learner = unpack(json.loads(metadata["state"]), read_safetensors(source.data))
        if not isinstance(learner, Learner):
            raise InputError(f"unpack must return the learner, not {type(learner).__name__}")
    except InputError as error:
        raise source.error(str(error)) from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise source.error(f"the saved learner is damaged ({type(error).__name__}: {str(error)[:200]})") from error
    return learner


def _unpacker(kind: type[Learner], optimizer: Any) -> Callable[[Fields, Arrays], Learner]:
    if optimizer is None:
        return kind.unpack
    if "optimizer" not in parameters(kind.unpack):
        raise InputError("it takes no optimizer from outside, so leave that argument out")
    return partial(kind.unpack, optimizer=optimizer)  # type: ignore[call-arg]


def _class_of(learner: object) -> type:
    return type(learner.template if isinstance(learner, CopyPerOutput) else learner)


def _packs(kind: object) -> bool:
    """Whether ``kind`` is a class of learners that overrides both ``pack`` and ``unpack``."""
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        return False
    return all(getattr_static(kind, hook) is not getattr_static(Learner, hook) for hook in ("pack", "unpack"))


def _identity(kind: type) -> dict[str, str]:
    """What a file says about its learner's class. These names are compared, and never imported."""
    sources = (kind, f"{kind.__module__}:{kind.__qualname__}")
    name = next((name for name, entry in LEARNERS.entries.items() if entry.source in sources), "")
    if name in LEARNERS.built_in:
        return {"learner": name}
    return {"learner": name, "class": kind.__name__, "defined_in": _file_name(kind)}


def _file_name(kind: type) -> str:
    return os.path.basename(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")


def _find_class(metadata: dict[str, str]) -> type[Learner]:
    """Find the class by its registered name, or else among the classes that users have defined."""
    name, class_name, file = str(metadata["learner"]), str(metadata.get("class", "")), metadata.get("defined_in")
    found = [LEARNERS.find(name).load()] if name in LEARNERS else _defined_as(class_name, file)
    shown = excerpt(name or class_name)
    if not found:
        plugin = f"the plugin {excerpt(str(file))}" if file else "the plugin"
        raise InputError(
            f"unknown saved learner {shown}: {plugin} that defines it is missing; "
            "name it with --plugin, or in Python define the class first"
        )
    if len({kind.__module__ for kind in found}) > 1:
        raise InputError(f"several files define a learner {shown}; load only the one that it was saved with")
    if not _packs(latest := found[-1]):
        raise InputError(f"the learner {shown} does not have the methods pack and unpack")
    return cast(type[Learner], latest)


def _defined_as(class_name: str, file: str | None) -> list[type]:
    """Find users' classes with this name, preferring those from the same file and those not redefined since."""
    found = [kind for kind in _subclasses(Learner) if kind.__name__ == class_name]
    found = [kind for kind in found if not is_ours(kind)]
    found = [kind for kind in found if _file_name(kind) == file] or found
    return [kind for kind in found if getattr(sys.modules.get(kind.__module__), class_name, None) is kind] or found


def _subclasses(base: type[object]) -> Iterator[type]:
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)
