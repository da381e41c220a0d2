"""Small changes to a problem: random ones for a search, and all that make it smaller."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from teachsim.logic.limits import MAX_BODY
from teachsim.logic.problem import Problem, Rule


def mutated(problem: Problem, words: Sequence[str], random: Random) -> Problem:
    """One to three changes. The result may be past a task's limits."""
    for _ in range(random.choice((1, 1, 2, 3))):
        in_use = list(dict.fromkeys((*problem.predicates, random.choice(words))))
        problem = random.choice(_CHANGES)(problem, in_use, random)
    return problem


def _rename(problem: Problem, words: list[str], random: Random) -> Problem:
    chosen = random.sample(words, len(words) if random.random() < 0.5 else min(2, len(words)))
    names = dict(zip(words, words, strict=True)) | dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))
    rules = tuple(Rule(tuple(map(names.__getitem__, body)), names[head]) for body, head in problem.rules)
    return Problem(rules, tuple(map(names.__getitem__, problem.facts)), names[problem.query])


def _move_rule(problem: Problem, words: list[str], random: Random) -> Problem:
    rules = list(problem.rules)
    if rules:
        rules.insert(random.randrange(len(rules)), rules.pop(random.randrange(len(rules))))
    return replace(problem, rules=tuple(rules))


def _shuffle_words(problem: Problem, words: list[str], random: Random) -> Problem:
    rules = tuple(Rule(tuple(random.sample(body, len(body))), head) for body, head in problem.rules)
    return Problem(rules, tuple(random.sample(problem.facts, len(problem.facts))), problem.query)


def _add_rule(problem: Problem, words: list[str], random: Random) -> Problem:
    if len(words) < 2:
        return problem
    head, *body = random.sample(words, random.randint(2, min(MAX_BODY + 1, len(words))))
    at = random.randint(0, len(problem.rules))
    return replace(problem, rules=(*problem.rules[:at], Rule(tuple(body), head), *problem.rules[at:]))


def _edit_rule(problem: Problem, words: list[str], random: Random) -> Problem:
    """Put a word in the place of one of a rule's, or add it to the body."""
    if not problem.rules:
        return problem
    rules, at, word = list(problem.rules), random.randrange(len(problem.rules)), random.choice(words)
    parts = [rules[at].head, *rules[at].body]
    place = random.randint(0, min(len(parts), MAX_BODY))
    if word in parts:
        parts.remove(word)
        parts.insert(place, word)
    else:
        parts[place : place + 1] = [word]
    rules[at] = Rule(tuple(parts[1:]), parts[0])
    return replace(problem, rules=tuple(rules))


def _drop_something(problem: Problem, words: list[str], random: Random) -> Problem:
    return random.choice([*smaller(problem)] or [problem])


def _toggle_fact(problem: Problem, words: list[str], random: Random) -> Problem:
    word = random.choice(words)
    others = tuple(fact for fact in problem.facts if fact != word)
    return replace(problem, facts=others if word in problem.facts else (*others, word))


def _ask_another(problem: Problem, words: list[str], random: Random) -> Problem:
    return replace(problem, query=random.choice(words))


_CHANGES = (_rename, _move_rule, _shuffle_words, _add_rule, _edit_rule, _drop_something, _toggle_fact, _ask_another)


def smaller(problem: Problem) -> Iterator[Problem]:
    """The problem without one rule, one fact, or one predicate of a body."""
    rules, facts = problem.rules, problem.facts
    for at in range(len(rules)):
        yield Problem(rules[:at] + rules[at + 1 :], facts, problem.query)
    for at in range(len(facts)):
        yield Problem(rules, facts[:at] + facts[at + 1 :], problem.query)
    for at, (body, head) in enumerate(rules):
        for place in range(len(body) if len(body) > 1 else 0):
            shorter = Rule(body[:place] + body[place + 1 :], head)
            yield Problem((*rules[:at], shorter, *rules[at + 1 :]), facts, problem.query)
