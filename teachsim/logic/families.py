"""Kinds of problems that random recipes seldom draw, and small changes to a given problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from teachsim.logic.domain import LogicDomain
from teachsim.logic.limits import MAX_BODY, Limits
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.vocabulary import Rows


def _some(random: Random, words: Sequence[str], least: int, most: int) -> list[str]:
    return random.sample(words, random.randint(min(least, len(words)), min(most, len(words))))


def _rule(random: Random, head: str, needed: str, optional: Sequence[str]) -> Rule:
    body = [needed, *_some(random, [word for word in optional if word not in (head, needed)], 0, MAX_BODY - 1)]
    return Rule(tuple(random.sample(body, len(body))), head)


def _any_rule(random: Random, words: Sequence[str]) -> Rule:
    head, needed = random.sample(words, 2)
    return _rule(random, head, needed, words)


def _finished(random: Random, rules: list[Rule], facts: list[str], query: str, words: list[str], most: int) -> Problem:
    """Make a problem from its parts. With chance 1/2 each, the rules are reversed, added to, and shuffled."""
    rules = rules[:most] if random.random() < 0.5 else rules[:most][::-1]
    for _ in range(random.randint(0, most - len(rules)) if random.random() < 0.5 else 0):
        rules.insert(random.randint(0, len(rules)), _any_rule(random, words))
    if random.random() < 0.5:
        random.shuffle(rules)
    return Problem(tuple(rules), tuple(random.sample(facts, len(facts))), query)


def _chain(random: Random, words: list[str], limits: Limits) -> Problem:
    """Draw a chain of rules that is about as long as the limits allow. Half of the chains are broken at one link."""
    longest = min(limits.deepest, len(words) - 1)
    length = max(random.randint(0, longest), random.randint(max(longest - 1, 0), longest))
    n_facts = random.randint(1, len(words) - length)
    end = n_facts + length
    plain = random.random() < 0.5
    rules = [_rule(random, words[at], words[at - 1], () if plain else words[:at]) for at in range(n_facts, end)]
    if rules and random.random() < 0.5:
        link = random.randrange(length)
        (body, head), later = rules[link], words[n_facts + link + 1 :]
        blocked = [Rule((*body[: MAX_BODY - 1], random.choice(later)), head)] if later else []
        rules[link : link + 1] = random.choice([[], [Rule((head,), body[0])], blocked])
    query = words[end - 1] if random.random() < 0.8 else random.choice(words)
    return _finished(random, rules, words[:n_facts], query, words, limits.max_rules)


def _cycle(random: Random, words: list[str], limits: Limits) -> Problem:
    """Draw a ring of rules. In half of the problems, the facts lead into the ring."""
    length = random.randint(2, max(2, min(len(words), limits.max_rules)))
    ring, facts = words[:length], _some(random, words[length:], 1, len(words))
    rules = [_rule(random, ring[at], ring[at - 1], facts if random.random() < 0.3 else ()) for at in range(length)]
    if random.random() < 0.5:
        if facts and length < limits.max_rules:
            rules.append(_rule(random, random.choice(ring), facts[0], facts))
        else:
            facts.append(random.choice(ring))
    return _finished(random, rules, facts, random.choice(ring), words, limits.max_rules)


def _distractors(random: Random, words: list[str], limits: Limits) -> Problem:
    """Many rules that lack one predicate, give nothing new or repeat, and up to three that fire."""
    n_facts = random.randint(1, len(words) - 1)
    n_true = n_facts + random.randint(0, min(3, len(words) - n_facts, limits.max_rules))
    true, false = words[:n_true], words[n_true:]
    query = random.choice(false) if false and random.random() < 0.5 else true[-1]
    rules = [_rule(random, words[at], words[at - 1], words[:at]) for at in range(n_facts, n_true)]
    for _ in range(random.randint((limits.max_rules + 1) // 2, limits.max_rules) - len(rules)):
        head = query if random.random() < 0.5 else random.choice(words)
        missing = [word for word in false if word != head] or [word for word in words if word != head]
        if rules and random.random() < 0.15:
            rules.append(random.choice(rules))
        else:
            rules.append(_rule(random, head, random.choice(missing), true) if false else _any_rule(random, words))
    random.shuffle(rules)
    return Problem(tuple(rules), tuple(random.sample(words[:n_facts], n_facts)), query)


def _reordered(random: Random, problem: Problem) -> Problem:
    """Sort a problem's rules by head, by length, or by when the body becomes known; forwards or backwards."""
    known = list(dict.fromkeys(word for word in problem.solve().trace.split() if word in problem.predicates))
    keys: list[Callable[[Rule], str | int]] = [
        lambda rule: rule.head,
        lambda rule: len(rule.body),
        lambda rule: max(known.index(word) if word in known else len(known) for word in rule.body),
    ]
    return replace(problem, rules=tuple(sorted(problem.rules, key=random.choice(keys), reverse=random.random() < 0.5)))


_BUILDERS = {"chains": _chain, "cycles": _cycle, "distractors": _distractors}
FAMILIES = (*_BUILDERS, "reordered")


def draw_family(task: LogicDomain, family: str, n: int, rng: np.random.Generator) -> Rows:
    random, limits = Random(int(rng.integers(1 << 62))), task.limits
    if limits.deepest == 0:  # no rule can fire
        return task.sample(n, rng, "rp")
    found = np.zeros((0, task.width), np.int16)
    while wanted := n - len(found):
        if family in _BUILDERS:
            sizes = (random.randint(max(limits.min_predicates, 2), limits.max_predicates) for _ in range(wanted))
            problems = [_BUILDERS[family](random, random.sample(task.vocabulary.words, k), limits) for k in sizes]
        else:
            drawn = task.sample(wanted, rng, "rp-by-depth")
            problems = [_reordered(random, problem) for problem in problems_in(task, drawn)]
        found = np.concatenate([found, rows_of(task, problems)])
    return found


def problems_in(task: LogicDomain, rows: Rows) -> list[Problem]:
    return [Problem.from_tokens(task.vocabulary.decode(row)) for row in rows]


def rows_of(task: LogicDomain, problems: Sequence[Problem]) -> Rows:
    """Encode the problems as rows of tokens, and drop the ones that are outside the task's domain."""
    sequences = [tokens for problem in problems if len(tokens := problem.tokens()) <= task.width]
    return task.adopt(task.vocabulary.encode(sequences, task.width))
