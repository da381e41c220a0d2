"""Claims about machines that read words, and the two kinds of evidence for them."""

from functools import cache
from operator import mul
from typing import Any

from .reading import BadFile, Limits, Rejected, afford, fields, integers, items, names, shown, text, whole

State = int | str
Joint = tuple[State, State, State, int]
_RNN_KEYS = ("embedding", "recurrent", "to_state", "state_bias", "to_output", "output_bias")


def _as_text(output: Any) -> str:
    """Outputs are compared as text, so 3 equals "3"."""
    return str(output) if type(output) is int else text(output, "an output")


class Machine:
    """A step gives a state and an output. A Mealy machine's label is all its outputs, and any other's the last."""

    start: tuple[State, str]
    """The first state, and the label of the empty word. A Mealy machine has no output there, and gives ""."""
    words, work = "a machine", 64

    def __init__(self, kind: Any, alphabet: Any, scope: list[str]) -> None:
        if kind not in ("dfa", "moore", "mealy"):
            raise BadFile(f"a machine is a dfa, a moore or a mealy, not {shown(kind)}")
        self.is_mealy = kind == "mealy"
        self.places = {symbol: place for place, symbol in enumerate(names(alphabet, "a machine's symbols"))}
        if not self.places.keys() >= set(scope):
            raise BadFile("a machine lacks a symbol of the scope's alphabet")


class Automaton(Machine):
    def __init__(self, source: Any, scope: list[str]) -> None:
        keys = "automaton", "alphabet", "transitions", "outputs"
        kind, alphabet, self._transitions, outputs = fields(source, "an automaton", *keys)
        super().__init__(kind, alphabet, scope)
        for row in items(self._transitions, "the transitions"):
            for state in items(row, "a row of transitions", len(alphabet)):
                self.checked(state)
        rows = items(outputs, "the outputs", len(self._transitions))
        self._outputs: list[Any] = [
            list(map(_as_text, items(row, "a row of outputs", len(alphabet)))) if self.is_mealy else _as_text(row)
            for row in rows
        ]
        if kind == "dfa" and not set(self._outputs) <= {"0", "1"}:
            raise BadFile("the outputs of a dfa are 0 and 1")
        self.start = 0, "" if self.is_mealy else self._outputs[0]
        self.words = f"an automaton ({kind}) with {len(rows):,} states: {shown(source, 300)}"

    def checked(self, state: Any) -> int:
        return whole(state, "a state", 0, len(self._transitions))

    def step(self, state: Any, symbol: str) -> tuple[int, str]:
        following = self._transitions[state][self.places[symbol]]
        return following, self._outputs[state][self.places[symbol]] if self.is_mealy else self._outputs[following]


class SignRnn(Machine):
    """A recurrent network whose state is a string of signs. Its weights are scaled to integers."""

    def __init__(self, source: Any, scope: list[str], limits: Limits) -> None:
        kind, alphabet, outputs, *arrays = fields(source, "a sign_rnn", "sign_rnn", "alphabet", "outputs", *_RNN_KEYS)
        super().__init__(kind, alphabet, scope)
        embedding, recurrent, to_state, state_bias, to_output, output_bias = map(items, arrays, _RNN_KEYS)
        self._outputs, self._n_signs, width = (
            list(map(_as_text, items(outputs, "outputs"))),
            len(recurrent),
            len(to_state),
        )
        rows, scale = integers(recurrent + items(embedding, "embedding", len(alphabet) + 1), width, "the cell", limits)
        self._recurrent, self._embedding = list(zip(*rows[: self._n_signs], strict=True)), rows[self._n_signs :]
        signs = integers([*to_state, state_bias], self._n_signs, "to_state", limits)[0]
        scores = integers([*items(to_output, "to_output", width), output_bias], len(outputs), "to_output", limits)[0]
        self._units = [(unit[:-1], unit[-1] * scale) for table in (signs, scores) for unit in zip(*table, strict=True)]
        self._step = cache(self._compute)
        state, output = self._compute("", -1)  # the last row of the embedding, from a state of zeros
        self.start, self.work = (state, "" if self.is_mealy else output), width * (self._n_signs + len(self._units))
        self.words = f"a recurrent network ({kind}) of {width:,} ReLUs and {self._n_signs} signs: {shown(source, 300)}"

    def checked(self, state: Any) -> str:
        return text(state, "a state", "+-", self._n_signs)

    def step(self, state: Any, symbol: str) -> tuple[str, str]:
        return self._step(state, self.places[symbol])

    def _compute(self, state: str, place: int) -> tuple[str, str]:
        signs = [1 if sign == "+" else -1 for sign in state]
        cell = zip(self._recurrent, self._embedding[place], strict=True)
        hidden = [max(0, sum(map(mul, weights, signs), embedded)) for weights, embedded in cell]
        totals = [sum(map(mul, weights, hidden), bias) for weights, bias in self._units]
        following, scores = totals[: self._n_signs], totals[self._n_signs :]
        return "".join("+" if total >= 0 else "-" for total in following), self._outputs[scores.index(max(scores))]


class WordClaim:
    """The claim that a model is exact on a task on words. Only ``check`` proves it."""

    def __init__(self, scope: Any, task: Any, model: Any, limits: Limits) -> None:
        alphabet, longest, domain, _ = fields(scope, "the scope", "alphabet", "max_length", "domain", "arithmetic")
        self._alphabet, self._limits = names(alphabet, "the alphabet"), limits
        self._known, self._longest = set(alphabet), None if longest is None else whole(longest, "max_length")
        is_rnn = isinstance(model, dict) and "sign_rnn" in model
        self._model = SignRnn(model, alphabet, limits) if is_rnn else Automaton(model, alphabet)
        self._listed: list[tuple[list[str], list[str]]] | None = None
        if isinstance(task, dict) and "words" in task:
            if (longest, domain) != (None, None):
                raise BadFile("a task that lists its words has no max_length and no domain")
            self._listed = list(map(self._labelled, items(fields(task, "the task", "words")[0], "the words")))
            scope, about = "the words that the task lists", f"{len(self._listed):,} labelled words: {shown(task, 300)}"
        else:
            free = {"automaton": "dfa", "alphabet": alphabet, "transitions": [[0] * len(alphabet)], "outputs": [1]}
            target, cares = Automaton(task, alphabet), Automaton(free if domain is None else domain, alphabet)
            if target.is_mealy != self._model.is_mealy or cares.is_mealy:
                raise BadFile(
                    "the task and the model must both be Mealy machines or neither, and the domain must not be one"
                )
            self._machines, about = (target, self._model, cares), target.words
            scope = "words of every length" if longest is None else f"all words of up to {longest:,} symbols"
            scope += "" if domain is None else " on which the domain gives 1; all others are don't-cares"
        self.words = {"scope": scope, "alphabet": shown(alphabet, 200), "task": about, "model": self._model.words}
        self.words |= {} if domain is None else {"domain": cares.words}

    def _labelled(self, entry: Any) -> tuple[list[str], list[str]]:
        word, label = items(entry, "a labelled word", 2)
        if any(text(symbol, "a symbol") not in self._known for symbol in items(word, "a word", None, True)):
            raise BadFile(f"the word {shown(word)} has a symbol that is not in the alphabet")
        return word, list(map(_as_text, items(label, "a label", None, True) if self._model.is_mealy else [label]))

    def check(self, evidence: Any) -> None:
        (own,) = items(evidence, "the evidence", 1)
        if self._listed is None:
            method, states = fields(own, "the evidence", "method", "states")
            if method != "closed-set":
                raise Rejected("the evidence for an automaton must be a closed-set")
            self._check_closed(items(states, "the states"))
        elif own == {"method": "enumeration"}:
            for word, label in self._listed:
                if self._outputs_on(word) != label:
                    raise Rejected(f"the model is wrong on the word {shown(word)}")
        else:
            raise Rejected("the evidence for listed words must be enumeration")

    def after(self, joint: Joint | None, symbol: str = "") -> Joint:
        """The three machines' states one symbol later, and whether the two labels differ. None gives the start."""
        self._limits.check()
        steps = [
            machine.start if joint is None else machine.step(joint[place], symbol)
            for place, machine in enumerate(self._machines)
        ]
        (own, label), (its, output), (place, accepts) = steps
        differs = label != output or (self._model.is_mealy and joint is not None and joint[3] == 1)
        if differs and accepts == "1":
            raise Rejected(f"the labels differ where the task and the model enter the states {shown([own, its])}")
        return own, its, place, int(differs)

    def _check_closed(self, entries: list[Any]) -> None:
        """Check that the set of states holds the start, and the successors of its entries.

        By induction on the length, each word of the scope then leads to an entry whose length is at most its own.
        """
        afford(len(entries) * len(self._alphabet) * self._model.work, "the set of states")
        (task, model, domain), lengths = self._machines, dict[Joint, int]()
        for entry in entries:
            own, its, place, differs, length = items(entry, "an entry", 5)
            key = task.checked(own), model.checked(its), domain.checked(place), whole(differs, "the flag", 0, 2)
            lengths[key] = whole(length, "a length")
        if lengths.get(self.after(None)) != 0:
            raise Rejected("the set lacks the start, with the length 0")
        for joint, length in lengths.items():
            for symbol in self._alphabet if self._longest is None or length < self._longest else ():
                if lengths.get(following := self.after(joint, symbol), length + 2) > length + 1:
                    raise Rejected(f"the set lacks {shown(following)} with a length of at most {length + 1}")

    def _outputs_on(self, word: list[str]) -> list[str]:
        steps = [self._model.start]
        for symbol in word:
            self._limits.check()
            steps.append(self._model.step(steps[-1][0], symbol))
        return [output for _, output in (steps[1:] if self._model.is_mealy else steps[-1:])]
