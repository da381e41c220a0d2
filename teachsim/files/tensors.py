"""Named arrays from .npz and safetensors files. Nothing is unpickled, and nothing unpacks past a limit."""

import io
import json
import math
import re
import warnings
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.files.source import MAX_FILE_BYTES, excerpt

Tensors = dict[str, NDArray[Any]]
MAX_TENSORS = 1024

_BFLOAT16 = np.dtype("V2")
"""NumPy has no bfloat16, and saves JAX's as this type."""
_SAFETENSORS_TYPES = {
    "BOOL": np.dtype(bool),
    "BF16": _BFLOAT16,
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"{kind}{8 * size}": np.dtype(f"<{kind.lower()}{size}") for kind in "IU" for size in (1, 2, 4, 8)},
}
_ACTIVATION_KEY = re.compile(r"(hidden_)?(act|activations?|non_?linearity)(_fn|_function)?", re.IGNORECASE)
_PICKLE = "a pickle, which could run code and is never opened"
_SAVE_INSTEAD = 'save the weights with safetensors.torch.save_file(model.state_dict(), "model.safetensors") or np.savez'


def is_binary_model(data: bytes) -> bool:
    """Tell from a file's first bytes whether it holds arrays, even in a format that is refused, such as HDF5."""
    return is_safetensors(data) or data.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\x93NUMPY", b"\x89HDF", b"\x80"))


def is_safetensors(data: bytes) -> bool:
    """Recognise safetensors by the header's length in the first 8 bytes. No text has so many zero bytes in a row."""
    return data[4:9] == b"\0\0\0\0{"


def read_tensors(data: bytes) -> Tensors:
    if is_safetensors(data):
        return _with_metadata(read_safetensors(data), safetensors_metadata(data))
    if data.startswith(b"PK"):
        return _read_npz(data)
    if data.startswith(b"\x80"):
        raise InputError(f"this is {_PICKLE}; {_SAVE_INSTEAD}")
    if data.startswith(b"\x89HDF"):
        raise InputError('HDF5 is not read; save the weights with np.savez("model.npz", *model.get_weights())')
    raise InputError("this is a single array; save the weights and biases together with np.savez")


def safetensors_metadata(data: bytes) -> dict[str, str]:
    """The text that is stored beside the arrays. Nothing if the header is damaged."""
    try:
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__")
    except (ValueError, RecursionError, AttributeError):
        return {}
    return metadata if isinstance(metadata, dict) else {}


def _with_metadata(stored: Tensors, metadata: dict[str, str]) -> Tensors:
    """Restore shared arrays. ``save_model`` stores each array once, and gives its other names in the metadata."""
    tensors, unread = dict(stored), []
    for key, value in metadata.items():
        if value in stored or key.endswith((".weight", ".bias")):
            if key in stored or value not in stored:
                problem = "both are stored" if value in stored else "the file has no such array"
                raise InputError(f"its metadata says that {excerpt(key)} is {excerpt(value)}, but {problem}")
            tensors[key] = stored[value]
        elif _ACTIVATION_KEY.fullmatch(key):
            if not _names_only_relu(value):
                raise InputError(
                    f"its metadata gives {excerpt(key)} as {excerpt(value)}; only ReLU stacks are read from arrays, "
                    "so give the model itself to teachsim.verify in Python"
                )
        elif key != "format":
            unread.append(excerpt(key))
    if unread:
        warnings.warn(f"the model's metadata {', '.join(unread[:8])} is not read; only its arrays are", stacklevel=1)
    return tensors


def _names_only_relu(text: str) -> bool:
    """Tell whether the text names no activation but ReLU, as ``ReLU()``, ``nn.ReLU`` and ``["relu", "relu"]`` do."""
    return {name.rpartition(".")[2] for name in re.findall(r"[\w.]+", text.lower())} == {"relu"}


def read_safetensors(data: bytes) -> Tensors:
    import safetensors

    try:
        stored = safetensors.deserialize(data)  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InputError(f"this safetensors file is damaged or cut short ({str(error)[:200]})") from None
    tensors = {}
    for name, entry in stored:
        if entry["dtype"] not in _SAFETENSORS_TYPES:
            raise InputError(f"{excerpt(name)} has the type {entry['dtype']}, which is not read; save it as float32")
        numbers = _widened(np.frombuffer(entry["data"], _SAFETENSORS_TYPES[entry["dtype"]]))
        try:
            tensors[name] = numbers.reshape(entry["shape"])
        except ValueError:
            raise InputError(f"{excerpt(name)} has a shape that no array can have") from None
    return tensors


def _read_npz(data: bytes) -> Tensors:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not _is_clutter(member)]
            _check_members(members)
            _check_directory(data, len(archive.infolist()))
            return {member.filename.removesuffix(".npy"): _read_member(archive, member) for member in members}
    except InputError:
        raise
    except Exception as error:  # on damaged bytes, zipfile and NumPy's header parser raise a dozen kinds
        raise InputError(f"this .npz file is damaged or cut short ({str(error)[:200]})") from None


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    return (member.filename.endswith("/") and not member.file_size) or member.filename.startswith("__MACOSX/")


def _check_directory(data: bytes, found: int) -> None:
    """Refuse an archive whose damaged directory hides entries. zipfile skips them, and a lost bias would read as 0."""
    end = data.rindex(b"PK\x05\x06")
    if (stated := int.from_bytes(data[end + 10 : end + 12], "little")) not in (found, 0xFFFF):
        raise ValueError(f"its directory lists {found} of {stated} entries")


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    names = [member.filename for member in members]
    if any(name.endswith(".pkl") for name in names):
        raise InputError(f"this is a file of torch.save: {_PICKLE}; {_SAVE_INSTEAD}")
    if len(names) > MAX_TENSORS:
        raise InputError(f"it holds {len(names):,} arrays, and the limit is {MAX_TENSORS:,}")
    if sum(member.file_size for member in members) > MAX_FILE_BYTES:
        raise InputError(f"unpacked, it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    for member in members:
        if not member.filename.endswith(".npy"):
            raise InputError(f"this archive holds {excerpt(member.filename)}, so it is no .npz file; {_SAVE_INSTEAD}")
        if names.count(member.filename) > 1:
            raise InputError(f"two arrays are named {excerpt(member.filename)}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            raise InputError("this archive is not compressed as np.savez_compressed does it")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        content = io.BytesIO(file.read(member.file_size))  # no more than it declared, whatever it holds
    formats = np.lib.format
    read_header = (
        formats.read_array_header_1_0 if formats.read_magic(content) == (1, 0) else formats.read_array_header_2_0
    )
    shape, by_columns, dtype = read_header(content)
    if dtype.hasobject:
        raise InputError(
            f"{excerpt(member.filename.removesuffix('.npy'))} is {_PICKLE}; "
            "give np.savez each array by itself, not in a list or a dict"
        )
    numbers = content.read()
    if math.prod(shape) * dtype.itemsize != len(numbers):
        raise ValueError(f"{excerpt(member.filename)} does not have the size that its header states")
    return _widened(np.frombuffer(numbers, dtype)).reshape(shape, order="F" if by_columns else "C")


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """Convert bfloat16 to float32, of which it is the upper half."""
    return (array.view("<u2").astype(np.uint32) << 16).view(np.float32) if array.dtype == _BFLOAT16 else array


def tensors_in(tree: Mapping[Any, Any], prefix: str = "") -> Tensors | None:
    """The arrays of a PyTorch state dict or of nested Flax parameters. None if it holds anything else."""
    tensors: Tensors = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and (inner := tensors_in(value, f"{prefix}{key}/")) is not None:
            tensors.update(inner)
        elif hasattr(value, "shape"):
            tensors[f"{prefix}{key}"] = as_array(value)
        else:
            return None
    return tensors


def as_array(value: Any) -> NDArray[Any]:
    """Convert an array from any library and device to NumPy, without rounding."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return np.asarray((value.double() if value.is_floating_point() else value).numpy())
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array
