"""A language model with its options. It is a learner, and also what ``verify`` takes as a model."""

import os
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Literal

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.costly import MAX_QUERIES
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, Stalled, unknown
from teachsim.core.learner import Domain, Learner
from teachsim.core.numbers import as_count
from teachsim.core.progress import counted
from teachsim.core.spaces import BIT, BitCoded
from teachsim.core.text_form import TEXT_HINT, TextForm
from teachsim.models.language.answering import Answering
from teachsim.models.language.decoding import Decoding, NetworkSpeaker
from teachsim.models.language.loading import load
from teachsim.models.language.network import Network, Weights
from teachsim.models.language.prompts import Prompter, check_template, filled
from teachsim.models.language.speakers import FunctionSpeaker, Speaker, TextFunction
from teachsim.models.language.tuning import Tuner

_AROUND_AN_ANSWER = 3
"""Tokens, for a space before it, a full stop and its end."""


class LanguageModel(Learner):
    """A pretrained language model, which takes the examples in its context or by fine-tuning.

    It serves as a learner in a trial, and as a model for ``verify``. After a trial, it keeps what it was taught there.

    Args:
        model: The name of a Hugging Face model, its folder, or a function from a list of prompts to a list of texts.
        learn: Whether examples go into the ``"context"`` of every prompt, or are used to ``"fine-tune"`` the model.
        template: The question, with fields such as ``{input}``. By default it is the task's own.
        answers: The words for the labels 0 and 1. By default they are the task's own.
        instruction: A line that stands before the examples and the question.
        decoding: How an answer is obtained. ``"score"`` takes the likeliest of the allowed answers, and ``"greedy"``
            reads what the model writes. ``"auto"`` scores where the output is one bit or a class, and is otherwise
            greedy. If ``model`` is a function, its text is always read.
        max_queries: The most inputs that one search for errors asks about. A domain of at most this size is enumerated.
        max_tokens: The most tokens in a greedy answer. By default there are enough for any output.
        context: The length of the longest prompt, in tokens or, for a function, in characters. By default it is the
            model's own limit.
        batch_size: The most prompts in one call of the model, or in one step of fine-tuning.
        layers: How many of the model's last blocks are fine-tuned.
        learning_rate: The learning rate of fine-tuning, which uses Adam.
        max_steps: The most steps of fine-tuning after each batch of examples. Fine-tuning ends sooner once every
            example is fitted.
        device: The PyTorch device that the model runs on.

    Examples:
        >>> import teachsim
        >>> agreeable = LanguageModel(lambda prompts: ["Yes."] * len(prompts))
        >>> teachsim.verify("comparator:m=2", agreeable).counterexample
        '0001'
    """

    offers = frozenset({"bits", "classes", "words", "objects"})

    def __init__(
        self,
        model: str | os.PathLike[str] | TextFunction,
        learn: Literal["context", "fine-tune"] = "context",
        template: str | None = None,
        answers: list[str] | None = None,
        instruction: str | None = None,
        decoding: Literal["auto", "score", "greedy"] = "auto",
        max_queries: int = 1000,
        max_tokens: int | None = None,
        context: int | None = None,
        batch_size: int = 32,
        layers: int = 1,
        learning_rate: float = 3e-4,
        max_steps: int = 40,
        device: str = "cpu",
    ) -> None:
        if learn not in (ways := ("context", "fine-tune")):
            raise unknown("way to learn", str(learn), ways)
        if decoding not in (kinds := ("auto", "score", "greedy")):
            raise unknown("decoding", str(decoding), kinds)
        if hasattr(model, "state_dict"):
            raise InputError("write a loaded model and its tokenizer with save_pretrained, and give that folder")
        if callable(model) and (learn == "fine-tune" or decoding == "score"):
            raise InputError("a function gives only texts, so it cannot be fine-tuned or scored")
        if not learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {learning_rate}")
        if template is not None:
            check_template(template)
        self._model, self._learn, self._decoding, self.device = model, learn, decoding, device
        self._wording = {"template": template, "answers": None if answers is None else _two_answers(answers)}
        self._instruction = filled(instruction, {}) + "\n" if instruction else ""
        self._max_queries = as_count(max_queries, "max_queries", 1, MAX_QUERIES)
        self._max_tokens = None if max_tokens is None else as_count(max_tokens, "max_tokens", 1)
        self._capacity = None if context is None else as_count(context, "context", 1)
        self._batch_size, self._layers = as_count(batch_size, "batch_size", 1), as_count(layers, "layers", 1)
        self._learning_rate, self._max_steps = learning_rate, as_count(max_steps, "max_steps", 1)
        self._forget()

    def _forget(self) -> None:
        self._pairs: list[tuple[str, str]] = []
        self._n_taken = 0
        self._context = self._instruction
        self._weights: Weights = {}
        self._tuner: Tuner | None = None
        self._latest: Answering | None = None

    def check(self, domain: Domain) -> None:
        speaker = self._speaker(self._prompter(domain), self._instruction)
        if speaker.capacity is not None and speaker.size(self._instruction) >= speaker.capacity:
            raise InputError(f"the instruction fills the whole context of {speaker.capacity:,} {speaker.unit}")

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._forget()
        self._latest = self.answering(domain)
        if self._learn == "fine-tune":
            self._tuner = Tuner(self._network(), self._layers, self._learning_rate, rng)

    def update(self, examples: Examples) -> None:
        assert self._latest is not None
        self._pairs += self._latest.prompter.pairs(examples)

    def hypothesis(self) -> Answering:
        if self._latest is None:
            raise InputError("the language model has not been started; run a trial with it first")
        if self._n_taken < len(self._pairs):
            prompter = self._latest.prompter
            if self._fill_context(self._latest) if self._tuner is None else self._tune(self._latest, self._tuner):
                self._latest = Answering(prompter, self._speaker(prompter, self._context), self._max_queries)
            self._n_taken = len(self._pairs)
        return self._latest

    def answering(self, domain: Domain) -> Answering:
        """The model, with all that it has been taught, as a hypothesis on this domain or on another."""
        self.check(domain)
        prompter = self._prompter(domain)
        return Answering(prompter, self._speaker(prompter, self._context), self._max_queries)

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Write the fine-tuned model and its tokenizer as Transformers does, so that ``lm:model=FOLDER`` reads it.

        Args:
            folder: A new or empty folder. Options such as ``template`` are not kept there.
        """
        if self._tuner is None:
            raise InputError("there are no new weights to save; run a trial with learn=fine-tune first")
        if (path := Path(folder).expanduser()).exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{folder} is in use; give a new or an empty folder")
        network = self._network()
        network.model.save_pretrained(path, state_dict={**network.model.state_dict(), **self._weights})
        network.tokenizer.save_pretrained(path)

    def _fill_context(self, latest: Answering) -> bool:
        """Put all examples into the context. None is dropped to make room, since that would falsify the count."""
        lines = [latest.prompter.solved(*pair) for pair in self._pairs]
        context = self._instruction + "".join(lines)
        what = f"{counted(len(lines), 'example')} and a question"
        _check_fit(latest.speaker, context + max(lines, key=len), what)
        self._context = context
        return True

    def _tune(self, latest: Answering, tuner: Tuner) -> bool:
        speaker = latest.speaker
        assert isinstance(speaker, NetworkSpeaker)
        for pair in self._pairs[self._n_taken :]:
            _check_fit(speaker, self._instruction + latest.prompter.solved(*pair), "a question and its answer")
        examples = [
            (speaker.network.prompt_tokens(self._instruction + question), speaker.answer_tokens(answer))
            for question, answer in dict.fromkeys(self._pairs)
        ]
        if has_changed := tuner.fit(examples, self._batch_size, self._max_steps):
            self._weights = tuner.weights()
        return has_changed

    def _prompter(self, domain: Domain) -> Prompter:
        form = domain.hint(TEXT_HINT) or TextForm()
        if not isinstance(form, TextForm):
            raise InputError(f"a task's text_form must be a teachsim.TextForm, not {type(form).__name__}")
        if self._wording["answers"] and domain.output_space != BIT:
            raise InputError(f"answers names the two values of one bit, and the output is {domain.output_space}")
        form = copy(form)  # a subclass may have a constructor of its own
        vars(form).update({name: value for name, value in self._wording.items() if value})
        return Prompter(form, domain.input_space or Bits(domain.n_inputs or 0), domain.output_space)

    def _network(self) -> Network:
        return load(str(self._model), self.device)

    def _speaker(self, prompter: Prompter, context: str) -> Speaker:
        if callable(self._model):
            return FunctionSpeaker(self._model, context, self._capacity, self._batch_size)
        has_few = isinstance(prompter.outputs, BitCoded) and not isinstance(prompter.outputs, Bits)
        is_scored = self._decoding == "score" or (self._decoding == "auto" and has_few)
        longest = prompter.longest_answer()
        enough = None if longest is None else len(longest.encode()) + _AROUND_AN_ANSWER  # a token holds a byte or more
        decoding = Decoding(tuple(prompter.choices()) if is_scored else None, prompter.gap, self._max_tokens or enough)
        network = self._network()
        capacity = min(filter(None, [self._capacity, network.capacity]), default=None)
        return NetworkSpeaker(network, self._weights, context, decoding, capacity, self._batch_size)


def _check_fit(speaker: Speaker, text: str, what: str) -> None:
    if speaker.capacity is not None and (size := speaker.size(text)) > speaker.capacity:
        raise Stalled(
            f"the examples outgrew the context: {what} take {size:,} {speaker.unit}, "
            f"and the context of {speaker.name} holds {speaker.capacity:,}"
        )


def _two_answers(answers: Sequence[str]) -> tuple[str, ...]:
    words = () if isinstance(answers, str) else tuple(str(answer).strip() for answer in answers)
    if len(words) != 2 or words[0] == words[1] or not all(word and "\n" not in word for word in words):
        raise InputError("answers must be two different words, for 0 and for 1, as in answers=no/yes")
    return words
