"""A loaded Transformers model with its tokenizer. This hides the difference between causal and encoder-decoder."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Self, TypeVar

from teachsim.core.exceptions import InputError

T = TypeVar("T")
Tokens = tuple[int, ...]
Weights = Mapping[str, Any]
"""Tensors that take the place of some of the model's parameters."""
_ANCHOR = "Answer:"
_NO_LIMIT = 10**9


class Prefix(NamedTuple):
    """The first tokens of many prompts, with their keys and values."""

    tokens: Tokens
    cache: Any


class Network:
    """A loaded model and its tokenizer. All trials of a process share the object, so nothing may change it."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name, self.model, self.tokenizer = name, model, tokenizer
        self.is_causal = not model.config.is_encoder_decoder
        config = model.config.get_text_config()
        lengths = getattr(config, "max_position_embeddings", None), getattr(config, "n_positions", None)
        capacity = next(filter(None, lengths), tokenizer.model_max_length)
        self.capacity: int | None = capacity if 0 < capacity < _NO_LIMIT else None
        self.end_tokens = {tokenizer.eos_token_id, *_as_list(model.generation_config.eos_token_id)} - {None}
        accepted = inspect.signature(model.forward).parameters
        self.keeps_last_logits = self.is_causal and "logits_to_keep" in accepted
        self.cache_name = "cache" if "cache" in accepted else "past_key_values"  # renamed within Transformers 5

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def prompt_tokens(self, text: str) -> Tokens:
        """Tokenize a prompt. Text that looks like a special token is treated as plain text."""
        tokens = tuple(self.tokenizer(text, split_special_tokens=True, verbose=False).input_ids)
        return tokens[:-1] if self.is_causal and tokens and tokens[-1] in self.end_tokens else tokens

    def answer_tokens(self, answer: str, gap: str, ended: bool) -> Tokens:
        """The tokens that the model writes for an answer, with those that end it if ``ended``."""
        if not self.is_causal:
            tokens = tuple(self.tokenizer(text_target=answer, split_special_tokens=True).input_ids)
            tokens = tokens[:-1] if tokens and tokens[-1] in self.end_tokens else tokens
            return (*tokens, self.tokenizer.eos_token_id) if ended else tokens
        # Some tokenizers mark the start of a text, so the answer is tokenized after other text.
        text = gap + answer + ("\n" if ended else "")
        anchor, both = self.prompt_tokens(_ANCHOR), self.prompt_tokens(_ANCHOR + text)
        if both[: len(anchor)] == anchor:
            return both[len(anchor) :]
        return tuple(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids)

    def text(self, tokens: Sequence[int]) -> str:
        """Decode an answer. Special tokens inside it are kept, so that such an answer cannot be read as a valid one."""
        if not self.is_causal and tokens and tokens[0] == self.tokenizer.bos_token_id:
            tokens = tokens[1:]
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def call(self, weights: Weights, **arguments: Any) -> Any:
        import torch

        return torch.func.functional_call(self.model, dict(weights), kwargs=arguments)

    def tensor(self, rows: Sequence[Sequence[int]]) -> Any:
        import torch

        return torch.tensor(rows, dtype=torch.long, device=self.model.device)

    def prefix(self, weights: Weights, tokens: Tokens) -> Prefix | None:
        """Run the tokens that many prompts begin with, and keep their keys and values.

        The result is None where prompts can share no work: an encoder reads in both directions, and the state of a
        recurrent model may not be resumable.
        """
        if not self.is_causal or not tokens or getattr(self.model, "_is_stateful", False):
            return None
        reading = Reading(self, weights, [tokens], caches=True)
        reading.log_probabilities([()], 1)
        return Prefix(tokens, reading.cache) if reading.cache is not None else None


class Reading:
    """The network at work on prompts of one length, which therefore need no padding.

    With ``caches``, it keeps its keys and values, so each call must continue the one before.
    """

    def __init__(
        self, network: Network, weights: Weights, prompts: list[Tokens], caches: bool, prefix: Prefix | None = None
    ) -> None:
        self._network, self._weights, self._prompts, self._caches = network, weights, prompts, caches
        self._encoded: Any = None
        self.cache: Any = None
        self._n_cached = 0
        if prefix is not None:
            self.cache, self._n_cached = deepcopy(prefix.cache), len(prefix.tokens)
            self.cache.reorder_cache(network.tensor([[0] * len(prompts)])[0])  # a copy for each prompt

    def log_probabilities(self, written: Sequence[Tokens], places: int) -> Any:
        """For each prompt and what was written after it, the log-probabilities of the next token at the last places."""
        network = self._network
        arguments: dict[str, Any] = {"use_cache": self._caches}
        if self.cache is not None:
            arguments[network.cache_name] = self.cache
        if network.keeps_last_logits:
            arguments["logits_to_keep"] = places
        if network.is_causal:
            rows = [prompt + tokens for prompt, tokens in zip(self._prompts, written, strict=True)]
        else:
            rows = [(network.model.generation_config.decoder_start_token_id, *tokens) for tokens in written]
            known = self._encoded is not None
            arguments |= (
                {"encoder_outputs": (self._encoded,)} if known else {"input_ids": network.tensor(self._prompts)}
            )
        new = network.tensor([row[self._n_cached :] for row in rows])
        result = network.call(
            self._weights, **{"input_ids" if network.is_causal else "decoder_input_ids": new}, **arguments
        )
        if self._caches:
            self._encoded, self.cache = result.get("encoder_last_hidden_state"), result.get(network.cache_name)
            self._n_cached = 0 if self.cache is None else len(rows[0])
        log_probabilities = result.logits[:, -places:].log_softmax(-1)
        if log_probabilities.isnan().any():
            raise InputError(f"the language model {network.name!r} gives NaN; if it was tuned, lower learning_rate")
        return log_probabilities


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterator[list[T]]:
    """The items that have the same key, in their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return iter(groups.values())


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
