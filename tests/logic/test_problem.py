import itertools
import json
import random

import pytest

from helpers import shared
from teachsim.logic.problem import Problem, Rule, Solution

WORDS = ("red", "blue", "green", "gold", "pink", "grey")


def random_problem(rng):
    """With cycles, repeated rules and heads in their own bodies."""
    rules = [
        Rule(tuple(rng.sample(WORDS, rng.choice([1, 1, 2, 3]))), rng.choice(WORDS)) for _ in range(rng.randrange(14))
    ]
    return Problem(tuple(rules), tuple(rng.sample(WORDS, rng.randrange(3))), rng.choice(WORDS))


def least_model(problem):
    assignments = (set(true) for size in range(len(WORDS) + 1) for true in itertools.combinations(WORDS, size))
    return set.intersection(
        *(
            true
            for true in assignments
            if true >= set(problem.facts) and all(head in true for body, head in problem.rules if true >= set(body))
        )
    )


def rounds(problem):
    known, count = set(problem.facts), 0
    while problem.query not in known and (new := {head for body, head in problem.rules if known >= set(body)} - known):
        known, count = known | new, count + 1
    return count


def test_labels_and_depths_agree_with_brute_force():
    rng, seen = random.Random(0), set()
    for _ in range(400):
        solution = (problem := random_problem(rng)).solve()
        assert (solution.label, solution.depth) == (problem.query in least_model(problem), rounds(problem)), problem
        seen.add((solution.label, solution.depth))
    assert seen >= set(itertools.product((0, 1), range(4)))


def test_the_format_of_the_paper():
    problem = Problem((Rule(("gold", "red"), "pink"), Rule(("red",), "blue")), ("red",), "blue")
    assert str(problem) == "Rules: If gold and red then pink . If red then blue . Facts: red . Query: blue ?"
    trace = "Reasoning: Facts: red . If red then blue . Newfact: blue . Facts: red , blue . Answer: yes"
    assert problem.solve() == Solution(1, 1, trace)
    assert problem.to_json() == {
        "preds": ["gold", "red", "pink", "blue"],
        "rules": [[["gold", "red"], "pink"], [["red"], "blue"]],
        "facts": ["red"],
        "query": "blue",
    }


@pytest.mark.parametrize(
    ("facts", "solution"),
    [
        ((), Solution(0, 0, "Reasoning: Facts: . No_other_facts_can_be_proven . Answer: no")),
        (("blue", "red"), Solution(1, 0, "Reasoning: Facts: blue , red . Answer: yes")),
    ],
)
def test_a_trace_with_no_steps(facts, solution):
    assert Problem((Rule(("red",), "gold"),), facts, "red").solve() == solution


def test_each_step_fires_the_first_rule_that_gives_a_new_fact():
    rules = (Rule(("red",), "red"), Rule(("blue",), "gold"), Rule(("red",), "blue"), Rule(("red",), "pink"))
    tokens = Problem(rules, ("red",), "grey").solve().trace.split()
    assert [word for before, word in itertools.pairwise(tokens) if before == "Newfact:"] == ["blue", "gold", "pink"]


def test_the_labels_and_depths_that_simplelogic_publishes():
    examples = json.loads(shared("simplelogic/test_examples.json").read_text())
    assert (len(examples), sum(example["label"] for example in examples)) == (900, 369)
    for example in examples:
        rules = tuple(Rule(tuple(body), head) for body, head in example["rules"])
        solution = Problem(rules, tuple(example["facts"]), example["query"]).solve()
        assert solution.label == example["label"]
        if solution.label:  # for a false query it publishes the depth of a backward search
            assert solution.depth == example["depth"]
