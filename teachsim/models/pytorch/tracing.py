"""What a module does to its input, seen by watching each call to PyTorch during one forward pass.

Watching sees hooks, pruning and parametrisations as they really act, which a look at the module's parts would not.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from teachsim.files.tensors import as_array
from teachsim.models.dense import Array, DenseStack, NotDense

_ASKS_ONLY = frozenset({"shape", "size", "dim", "ndim", "len", "numel", "dtype", "device", "is_floating_point"})
_REARRANGES = frozenset(
    {"view", "reshape", "flatten", "squeeze", "unsqueeze", "contiguous", "clone", "detach", "getitem"}
)
_CONVERTS = frozenset({"float", "double", "to", "type_as", "cpu"})
_ADDS = frozenset({"add", "radd", "iadd", "sub", "isub"})
_SCALES = frozenset({"mul", "rmul", "imul", "div", "truediv"})
_PRODUCTS = frozenset({"linear", "matmul", "mm", "addmm", "bmm", "einsum", "conv1d", "conv2d", "embedding"})


class Watch(TorchFunctionMode):  # type: ignore[misc]
    """Follows the one tensor that carries the input. Any other use of it, or of an earlier one, ends the reading."""

    def __init__(self, batch: Any) -> None:
        super().__init__()
        self.stack, self._current, self._carriers = DenseStack(batch.shape[1]), batch, {id(batch): batch}
        self._obstacle: NotDense | None = None
        self.last_operations: list[str] = []
        """The operations since the last product with weights, which show what the outputs mean."""

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        name = getattr(function, "__name__", "")
        name = (function.__self__.__name__ if name == "__get__" else name).strip("_")  # type: ignore[attr-defined]
        if name in _PRODUCTS:
            self.last_operations = []
        elif name not in _ASKS_ONLY | _REARRANGES | _CONVERTS:
            self.last_operations.append(name)
        used = [tensor for tensor in _tensors_in([args, list(kwargs.values())]) if id(tensor) in self._carriers]
        if used and name not in _ASKS_ONLY and self._obstacle is None:
            try:
                if len(used) > 1 or used[0] is not self._current or not isinstance(result, torch.Tensor):
                    raise NotDense(f"it uses an earlier value again, or takes one out of PyTorch, in {name}")
                self._follow(name, list(args), kwargs, result)
                self._current = self._carriers[id(result)] = result
            except NotDense as obstacle:
                self._obstacle = obstacle
        return result

    def _follow(self, name: str, args: list[Any], kwargs: dict[str, Any], result: Any) -> None:
        stack, before = self.stack, self._current
        if name in ("add", "radd", "mul", "rmul") and len(args) == 2 and args[1] is before:
            args.reverse()
        is_rows = before.ndim == 2 and before.shape[1] == stack.width
        if not args or args[0] is not before or result.shape[:1] != before.shape[:1] or not result.is_floating_point():
            raise NotDense(f"it uses {name}")
        if name in _REARRANGES and result.dtype == before.dtype and _keeps_order(name, args, before, result):
            return
        if name in _CONVERTS and result.dtype.itemsize >= before.dtype.itemsize:
            return
        if name == "relu":
            stack.relu()
        elif name == "sigmoid":
            stack.end("sigmoid")
        elif name.endswith("dropout") and _argument(args, kwargs, 2, "training", True) is False:
            return
        elif is_rows and name in ("softmax", "log_softmax") and _argument(args, kwargs, 1, "dim") in (1, -1):
            stack.end("softmax" if name == "softmax" else "log_softmax")
        elif is_rows and name == "linear":
            stack.multiply(_numbers(_argument(args, kwargs, 1, "weight")).T)
            if (bias := _argument(args, kwargs, 2, "bias")) is not None:
                stack.add(_numbers(bias))
        elif is_rows and name in ("matmul", "mm") and len(args) == 2:
            stack.multiply(_numbers(args[1]))
        elif is_rows and name == "batch_norm" and kwargs.get("training") is False and len(args) == 3:
            weight, bias = (None if kwargs[key] is None else _numbers(kwargs[key]) for key in ("weight", "bias"))
            stack.normalise(_numbers(args[1]), _numbers(args[2]), weight, bias, kwargs["eps"])
        elif name in _ADDS | _SCALES and len(args) == 2 and not kwargs and result.shape == before.shape:
            constant = _numbers(args[1])
            if constant.size > 1 and not is_rows:
                raise NotDense(f"it uses {name} on a tensor of shape {tuple(before.shape)}")
            if name in _ADDS:
                stack.add(-constant if "sub" in name else constant)
            else:
                stack.scale(constant, inverse="div" in name)
        else:
            raise NotDense(f"it uses {name}")

    def layers_behind(self, output: Any) -> DenseStack:
        """The dense layers that computed the module's output. Raises ``NotDense`` if anything else took part."""
        if self._obstacle is not None or output is not self._current:
            raise self._obstacle or NotDense("its output is computed out of sight, as in a compiled module")
        return self.stack


def _keeps_order(name: str, args: list[Any], before: Any, result: Any) -> bool:
    """Whether a reshaping keeps all values in order. Indexing does only if it takes the sole column, as ``[:, 0]``."""
    takes_column = before.shape[1:] == (1,) and args[1:] in ([(slice(None), 0)], [(..., 0)], [(slice(None), -1)])
    return bool(result.numel() == before.numel() and (name != "getitem" or takes_column))


def _argument(args: list[Any], kwargs: dict[str, Any], place: int, key: str, default: Any = None) -> Any:
    return args[place] if place < len(args) else kwargs.get(key, default)


def _numbers(constant: Any) -> Array:
    if not isinstance(constant, int | float) and getattr(constant, "layout", None) != torch.strided:
        raise NotDense("it holds weights that are no plain tensor")
    return np.array(as_array(constant), np.float64)


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)
