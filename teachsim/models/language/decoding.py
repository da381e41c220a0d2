"""A local network's replies: the likeliest of the allowed answers, or the text that it writes greedily.

A reply is meant to be that to the prompt alone. Batches and a cached context are shortcuts, which change the
rounding. So where a decision is a close call, the prompt is run again alone, with no shortcut.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Self

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.models.language.network import Network, Prefix, Reading, Tokens, Weights, grouped
from teachsim.models.language.speakers import Reply, Speaker

CLOSE_CALL = 0.01
"""A lead in log-probability below this is a close call. A test checks that the shortcuts round by far less."""
_TOKENS_IN_A_BATCH = 8192


@dataclass(frozen=True)
class Decoding:
    """How answers are taken from a network.

    Attributes:
        choices: The answers to score, or None for greedy decoding.
        gap: What stands between a question and its answer.
        max_tokens: The most tokens that are decoded. By default it is twice the question's, and 16.
    """

    choices: tuple[str, ...] | None
    gap: str
    max_tokens: int | None


@dataclass(eq=False)
class NetworkSpeaker(Speaker):
    network: Network
    weights: Weights
    context: str
    decoding: Decoding
    capacity: int | None
    batch_size: int
    shortcuts: bool = True
    unit = "tokens"

    def __post_init__(self) -> None:
        self.name = self.network.name
        way = "greedy decoding" if self.decoding.choices is None else "the likeliest allowed answer"
        self.judged_by = f"{way}, in float32 on this machine"
        self._choices = [self.answer_tokens(choice) for choice in self.decoding.choices or ()]
        if len(set(self._choices)) < len(self._choices) or () in self._choices:
            raise InputError(f"the tokenizer of {self.name} cannot tell the answers apart; choose other answers")

    @cached_property
    def _ends_answers(self) -> bool:
        """Whether the end of an answer is scored too. Otherwise an answer such as "1" would always beat "1 0"."""
        if self.decoding.choices is None:
            return True
        bare = sorted(self.network.answer_tokens(choice, self.decoding.gap, False) for choice in self.decoding.choices)
        return any(longer[: len(shorter)] == shorter for shorter, longer in pairwise(bare))

    def answer_tokens(self, answer: str) -> Tokens:
        """The tokens that must be likely for this to be the reply."""
        return self.network.answer_tokens(answer, self.decoding.gap, self._ends_answers)

    def size(self, text: str) -> int:
        return len(self.network.prompt_tokens(text))

    def alone(self) -> Self:
        return replace(self, batch_size=1, shortcuts=False)

    def replies(self, questions: list[str]) -> list[Reply]:
        import torch

        prompts = [self.network.prompt_tokens(self.context + question) for question in questions]
        if any(self.network.tokenizer.unk_token_id in prompt[1:] for prompt in prompts):
            warnings.warn(f"the tokenizer of {self.name} lacks some characters of the prompts", stacklevel=1)
        replies = {prompt: refusal for prompt in prompts if (refusal := self._unfit(prompt))}
        with torch.no_grad():
            for batch in self._batches([prompt for prompt in prompts if prompt not in replies]):
                for prompt, (reply, lead) in zip(batch, self._decide(batch), strict=True):
                    is_close = self.shortcuts and lead < CLOSE_CALL
                    replies[prompt] = self._plain._decide([prompt])[0][0] if is_close else reply
        return [replies[prompt] for prompt in prompts]

    @cached_property
    def _plain(self) -> Self:
        return self.alone()

    @cached_property
    def _context_tokens(self) -> Tokens:
        """The context's tokens but for the last, which the tokenizer may merge with the start of a question."""
        return self.network.prompt_tokens(self.context)[:-1] if self.context else ()

    @cached_property
    def _prefix(self) -> Prefix | None:
        return self.network.prefix(self.weights, self._context_tokens) if self.shortcuts else None

    def _shares_prefix(self, prompt: Tokens) -> bool:
        return len(prompt) > (length := len(self._context_tokens)) and prompt[:length] == self._context_tokens

    def _room(self, prompt: Tokens) -> float:
        """How many tokens can be written after a prompt."""
        if self.capacity is None:
            return inf
        if self.network.is_causal:
            return self.capacity - len(prompt) + 1  # the last one is not read again
        return self.capacity if len(prompt) <= self.capacity else 0

    def _unfit(self, prompt: Tokens) -> Reply | None:
        if not prompt:
            return Reply("", "the prompt is empty")
        return self.too_long(len(prompt)) if self._room(prompt) < max(map(len, self._choices), default=1) else None

    def _batches(self, prompts: list[Tokens]) -> Iterator[list[Tokens]]:
        for group in grouped(prompts, lambda prompt: (len(prompt), self._shares_prefix(prompt))):
            size = max(1, min(self.batch_size, _TOKENS_IN_A_BATCH // len(group[0])))
            yield from (group[start : start + size] for start in range(0, len(group), size))

    def _reading(self, prompts: list[Tokens]) -> Reading:
        prefix = self._prefix if self._shares_prefix(prompts[0]) else None
        return Reading(self.network, self.weights, prompts, self.shortcuts, prefix)

    def _decide(self, prompts: list[Tokens]) -> list[tuple[Reply, float]]:
        """Each reply, with the smallest lead in log-probability by which it was chosen."""
        return self._written(prompts) if self.decoding.choices is None else self._likeliest(prompts)

    def _likeliest(self, prompts: list[Tokens]) -> list[tuple[Reply, float]]:
        assert self.decoding.choices is not None
        scores = np.full((len(prompts), len(self._choices) + 1), -inf)  # a single choice needs a runner-up too
        unscored = sorted(range(len(self._choices)), key=lambda place: -len(self._choices[place]))
        while unscored:
            # One pass scores every choice that leaves this stem only with its last token.
            stem = self._choices[unscored[0]][:-1]
            table = self._reading(prompts).log_probabilities([stem] * len(prompts), len(stem) + 1)
            for place in unscored.copy():
                if (choice := self._choices[place])[:-1] == stem[: len(choice) - 1]:
                    scores[:, place] = table[:, list(range(len(choice))), list(choice)].sum(1).tolist()
                    unscored.remove(place)
        leads = np.diff(np.sort(scores)[:, -2:])[:, 0]
        return [(Reply(self.decoding.choices[best]), lead) for best, lead in zip(scores.argmax(1), leads, strict=True)]

    def _written(self, prompts: list[Tokens]) -> list[tuple[Reply, float]]:
        network, reading = self.network, self._reading(prompts)
        wanted = self.decoding.max_tokens or 2 * (len(prompts[0]) - len(self._context_tokens)) + 16
        most = int(min(wanted, self._room(prompts[0])))
        written: list[Tokens] = [()] * len(prompts)
        leads, ended = [inf] * len(prompts), dict[int, Reply]()
        while len(ended) < len(prompts) and len(written[0]) < most:
            best = reading.log_probabilities(written, 1)[:, 0].topk(2)
            for row, ((token, _), (first, second)) in enumerate(
                zip(best.indices.tolist(), best.values.tolist(), strict=True)
            ):
                if row not in ended:
                    leads[row] = min(leads[row], first - second)
                    if token in network.end_tokens:
                        ended[row] = Reply(network.text(written[row]))
                    elif "\n" in (text := network.text((*written[row], token))):
                        ended[row] = Reply(text.partition("\n")[0])
                written[row] += (token,)
        unfinished = f"it does not end within {most:,} tokens"
        return [
            (ended.get(row) or Reply(network.text(written[row]), unfinished), leads[row]) for row in range(len(leads))
        ]
