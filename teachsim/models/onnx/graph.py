"""The dense layers that an ONNX graph computes, if that is all that it does."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from teachsim.files.source import excerpt
from teachsim.models.dense import Array, DenseStack, Ending, NotDense

_REARRANGES = frozenset({"Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze"})
"""These keep the order of the values. Whether each input's stay in one row is left to the check against the runtime."""
_ENDINGS: dict[str, Ending] = {"Sigmoid": "sigmoid", "Softmax": "softmax", "LogSoftmax": "log_softmax"}
_FLOAT, _DOUBLE = 1, 11


class Graph:
    """The nodes from the one input to the first output, which must form a chain."""

    def __init__(self, graph: Any, input_name: str) -> None:
        self._input, self._output = input_name, graph.output[0].name
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}

    def dense_layers(self, n_inputs: int) -> DenseStack:
        """Fold the graph into dense layers. Raises ``NotDense``, which names the first node that does not fit one."""
        stack = DenseStack(n_inputs)
        for node, place in self._chain():
            if node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
                raise _unread(node)
            if stack.gives_label:
                self._follow_label(node, place)
            elif node.op_type in ("ArgMax", "LinearClassifier"):
                self._decide(node, stack)
                stack.gives_label = True
            else:
                self._follow(node, place, stack)
        return stack

    def last_operations(self) -> list[str]:
        """What is done since the last product with weights, in small letters and with the very last at the end."""
        waiting, operations = [self._output], dict[str, str]()
        for name in waiting:
            node = self._makers.get(name)
            if (
                node is not None
                and name not in operations
                and node.op_type not in ("Gemm", "MatMul", "Conv", "Constant")
            ):
                operations[name] = "" if node.op_type in _REARRANGES | {"Cast"} else node.op_type.lower()
                waiting += node.input
        return list(filter(None, reversed(operations.values())))

    def _chain(self) -> list[tuple[Any, int]]:
        """Each node, with the place among its inputs of the one that carries the data."""
        chain: list[tuple[Any, int]] = []
        name = self._output
        while name != self._input:
            node = self._makers.get(name)
            if node is None or name != node.output[0] or len(chain) > len(self._makers):
                raise NotDense(f"{excerpt(name)} is not the result of a layer")
            places = [place for place, own in enumerate(node.input) if own and self._constant(own) is None]
            if node.op_type in _REARRANGES or self._is_both_probabilities(node):
                places = [len(node.input) - 1 if node.op_type == "Concat" else 0]
            if len(places) != 1:
                raise _unread(node)
            chain.append((node, places[0]))
            name = node.input[places[0]]
        return chain[::-1]

    def _constant(self, name: str) -> Array | None:
        """Find the constant behind a name. Exporters store a value once, and reach it by Identity or Transpose."""
        node = self._makers.get(name)
        if name in self._constants:
            return np.asarray(numpy_helper.to_array(self._constants[name]))
        if node is not None and node.op_type == "Constant" and "value" in (options := _options(node)):
            return np.asarray(numpy_helper.to_array(options["value"]))
        if node is not None and node.op_type in ("Identity", "Transpose") and node.input[0] in self._constants:
            stored = np.asarray(numpy_helper.to_array(self._constants[node.input[0]]))
            return stored if node.op_type == "Identity" else stored.transpose(_options(node).get("perm"))
        return None

    def _is_both_probabilities(self, node: Any) -> bool:
        """Whether it is the columns 1 - p and p, as scikit-learn's classifiers give them."""
        if node.op_type != "Concat" or len(node.input) != 2 or _options(node)["axis"] not in (1, -1):
            return False
        first = self._makers.get(node.input[0])
        is_rest = first is not None and first.op_type == "Sub" and first.input[1] == node.input[1]
        return is_rest and np.array_equal(np.ravel(self._constant(first.input[0])), [1])  # type: ignore[arg-type, union-attr]

    def _follow(self, node: Any, place: int, stack: DenseStack) -> None:
        kind, options = node.op_type, _options(node)
        if kind in _REARRANGES or (kind == "Cast" and options["to"] in (_FLOAT, _DOUBLE)):
            return
        if kind == "Concat" and stack.ending == "sigmoid" and stack.width == 1:
            stack.ending = None  # they are the softmax of 0 and the logit
            stack.multiply(np.array([[0.0, 1.0]]))
            stack.end("softmax")
            return
        constants: list[Any] = [self._constant(name) for at, name in enumerate(node.input) if name and at != place]
        if kind == "Relu":
            stack.relu()
        elif kind in _ENDINGS and options.get("axis", 1) in (1, -1):
            stack.end(_ENDINGS[kind])
        elif (
            kind == "Gather" and place == 0 and stack.width == constants[0].size == 1 and options.get("axis") in (1, -1)
        ):
            return  # it takes the one column that there is
        elif kind in ("MatMul", "Gemm") and place == 0 and not options.get("transA"):
            stack.multiply(constants[0].T if options.get("transB") else constants[0])
            stack.scale(np.array(options.get("alpha", 1.0)))
            for bias in constants[1:]:
                stack.add(bias.astype(np.float64) * options.get("beta", 1.0))
        elif kind == "Add" or (kind == "Sub" and place == 0):
            stack.add(constants[0] if kind == "Add" else -constants[0].astype(np.float64))
        elif kind == "Mul" or (kind == "Div" and place == 0 and constants[0].dtype.kind == "f"):
            stack.scale(constants[0], inverse=kind == "Div")
        elif kind == "BatchNormalization" and place == 0 and not options.get("training_mode"):
            weight, bias, mean, variance = constants
            stack.normalise(mean, variance, weight, bias, options.get("epsilon", float(np.float32(1e-5))))
        elif kind == "Scaler":
            stack.add(-np.array(options.get("offset", 0.0)))
            stack.scale(np.array(options.get("scale", 1.0)))
        elif not (kind == "Dropout" and place == 0 and not any(training.any() for training in constants[1:])):
            raise _unread(node)

    def _decide(self, node: Any, stack: DenseStack) -> None:
        """The node gives the label of two logits."""
        options = _options(node)
        if node.op_type == "LinearClassifier" and options.get("classlabels_ints") == [0, 1]:
            stack.multiply(np.reshape(options["coefficients"], (len(options["intercepts"]), -1)).T)
            stack.add(np.array(options["intercepts"]))
        elif node.op_type != "ArgMax" or options.get("axis") not in (1, -1) or options.get("select_last_index"):
            raise _unread(node)
        if stack.width != 2:
            raise _unread(node)

    def _follow_label(self, node: Any, place: int) -> None:
        is_lookup = node.op_type == "ArrayFeatureExtractor" and place == 1
        keeps_bits = is_lookup and np.array_equal(self._constant(node.input[0]), [0, 1])  # type: ignore[arg-type]
        if not (keeps_bits or node.op_type in _REARRANGES | {"Cast"}):
            raise _unread(node)


def _options(node: Any) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def _unread(node: Any) -> NotDense:
    return NotDense(f"it uses {excerpt(node.op_type)}" + (f" in the node {excerpt(node.name)}" if node.name else ""))
