"""The claim and the evidence of a proof file on words. The checker trusts none of this."""

import json
from collections.abc import Mapping
from typing import Any

from teachsim.checker.reading import MAX_BYTES, Limits, TooLarge, parse
from teachsim.checker.words import WordClaim
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.domain import WordDomain
from teachsim.sequences.sign_rnn import SignRnn
from teachsim.sequences.words import Word

_MAX_STATES = MAX_BYTES // 32


def on_all_words(target: Automaton, model: Automaton | SignRnn, domain: WordDomain) -> dict[str, Any]:
    """The evidence is the set of states that the words of the domain reach, each with its shortest word's length."""
    claim = _claim(target.to_json(), model, target.alphabet, domain.longest, domain.dfa)
    source = parse(json.dumps(claim).encode(), limits := Limits())
    read = WordClaim(source["scope"], source["task"], source["model"], limits)
    lengths = {(start := read.after(None)): 0}
    for joint in (queue := [start]):
        if len(queue) > _MAX_STATES:
            raise TooLarge(f"the task and the model reach more than {_MAX_STATES:,} pairs of states")
        for symbol in target.alphabet if lengths[joint] != domain.longest else ():
            if (following := read.after(joint, symbol)) not in lengths:
                lengths[following] = lengths[joint] + 1
                queue.append(following)
    states = [[*joint, length] for joint, length in lengths.items()]
    return {"claim": claim, "evidence": [{"method": "closed-set", "states": states}]}


def on_listed_words(labels: Mapping[Word, Any], model: Automaton | SignRnn, alphabet: Word) -> dict[str, Any]:
    task = {"words": [[list(word), list(y) if isinstance(y, tuple) else y] for word, y in labels.items()]}
    return {"claim": _claim(task, model, alphabet), "evidence": [{"method": "enumeration"}]}


def _claim(
    task: dict[str, Any],
    model: Automaton | SignRnn,
    alphabet: Word,
    longest: int | None = None,
    domain: Automaton | None = None,
) -> dict[str, Any]:
    cares = domain and domain.to_json()
    scope = {"alphabet": list(alphabet), "max_length": longest, "domain": cares, "arithmetic": "exact"}
    return {"statement": "exact", "scope": scope, "task": task, "model": model.to_json()}
