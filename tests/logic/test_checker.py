import random

import pytest

from teachsim.logic.checker import TraceCheck, check_trace
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.vocabulary import CLOSURE, KEYWORDS

WORDS = ("red", "blue", "green", "gold", "pink")
RULES = (Rule(("red",), "blue"), Rule(("red", "blue"), "gold"), Rule(("pink",), "grey"))
OPENING = "Reasoning: Facts: red . "
BLUE = OPENING + "If red then blue . Newfact: blue . Facts: red , blue . "
GOLD = BLUE + "If red and blue then gold . Newfact: gold . Facts: red , blue , gold . "


def random_problem(rng):
    rules = [Rule(tuple(rng.sample(WORDS, rng.randint(1, 2))), rng.choice(WORDS)) for _ in range(rng.randrange(10))]
    return Problem(tuple(rules), tuple(rng.sample(WORDS, rng.randrange(3))), rng.choice(WORDS))


def random_trace(problem, rng):
    """A valid one, which makes every free choice at random."""

    def shuffled(words, separator):
        return f" {separator} ".join(rng.sample(sorted(words), len(words)))

    known = set(problem.facts)
    trace = f"{rng.choice(['Reasoning:', ''])} Facts: {shuffled(known, ',')} ."
    while problem.query not in known or rng.random() < 0.7:
        if not (ready := [(body, head) for body, head in problem.rules if known >= set(body) and head not in known]):
            trace += f" {CLOSURE} {rng.choice(['.', ''])}"
            break
        body, head = rng.choice(ready)
        known.add(head)
        trace += f" If {shuffled(body, 'and')} then {head} . Newfact: {head} . Facts: {shuffled(known, ',')} ."
    return f"{trace} Answer: {'yes' if problem.query in known else 'no'}"


def test_the_solvers_order_and_every_other_valid_one_are_accepted():
    rng = random.Random(0)
    for _ in range(300):
        solution, trace = (problem := random_problem(rng)).solve(), random_trace(problem, rng)
        glued = trace.replace(" .", ".").replace(" , ", ",").replace(": ", ":")
        for form in (solution.trace, trace, tuple(trace.split()), glued):
            assert check_trace(problem, form) == TraceCheck(True, solution.label), (problem, form)


def test_a_trace_with_one_token_changed_is_refused_or_has_the_true_answer():
    rng = random.Random(1)
    for _ in range(15):
        label, tokens = (problem := random_problem(rng)).solve().label, random_trace(problem, rng).split()
        for place in range(len(tokens)):
            before, rest = tokens[:place], tokens[place:]
            assert not check_trace(problem, before).valid
            changed = [[*before, token, *rest[dropped:]] for token in (*KEYWORDS, *WORDS) for dropped in (0, 1)]
            for trace in (before + rest[1:], *changed):
                check = check_trace(problem, trace)
                assert check.answer == label if check.valid else check.reason, (problem, trace)


def test_the_trace_of_a_nearby_problem_never_proves_a_wrong_answer():
    rng, wrong = random.Random(2), 0
    for _ in range(600):
        problem, other = random_problem(rng), random_problem(rng)
        for nearby in (
            Problem(problem.rules[1:], problem.facts, problem.query),
            Problem(problem.rules + other.rules, problem.facts, problem.query),
            Problem(problem.rules, other.facts, problem.query),
            Problem(problem.rules, problem.facts, other.query),
        ):
            if nearby.solve().label != problem.solve().label:
                wrong += 1
                assert not check_trace(problem, random_trace(nearby, rng)).valid
    assert wrong > 300


@pytest.mark.parametrize(
    ("query", "trace", "answer", "step", "reason"),
    [
        ("gold", "", None, 0, "stops where 'Facts:' should come"),
        ("gold", "Answer: yes", 1, 0, "has 'Answer:' where 'Facts:' should come"),
        ("gold", "Facts: red , gold . Answer: yes", 1, 0, "has 'gold', which is not known"),
        ("gold", "Facts: . Answer: no", 0, 0, "leaves out 'red'"),
        ("gold", OPENING + "If red then gold .", None, 1, "'If red then gold' is not in the problem"),
        ("gold", OPENING + "If blue and red then gold .", None, 1, "needs 'blue', which is not known"),
        ("gold", OPENING + "If red then blue . Newfact: gold .", None, 1, "is 'gold', but the rule gives 'blue'"),
        ("gold", OPENING + "If red then blue . Newfact: blue . Facts: red .", None, 1, "leaves out 'blue'"),
        ("gold", OPENING + "If red then blue . Newfact: blue . Facts: red , red .", None, 1, "repeats 'red'"),
        ("gold", OPENING + "If red and", None, 1, "stops where a predicate should come"),
        ("gold", BLUE + "If red then blue . Newfact: blue .", None, 2, "'blue' is not new"),
        ("gold", BLUE + "Answer: yes", 1, 2, "'gold' has not been proved"),
        ("grey", BLUE + CLOSURE + " . Answer: no", 0, 2, "'If red and blue then gold' still gives a new fact"),
        ("blue", BLUE + CLOSURE + " . Answer: yes", 1, 2, "still gives a new fact"),
        ("gold", GOLD + CLOSURE + " . Answer: no", 0, 3, "'gold' is known"),
        ("grey", GOLD + "Answer: no", 0, 3, f"must come after {CLOSURE}"),
        ("gold", GOLD + "Answer: yes Answer: no", 1, 3, "goes on after the answer"),
        ("gold", GOLD + "Answer: gold", None, 3, "has 'gold' where 'yes' or 'no' should come"),
        ("gold", GOLD + "Answer:", None, 3, "stops where 'yes' or 'no' should come"),
        ("gold", GOLD, None, 3, "stops where 'If' or"),
    ],
)
def test_the_first_bad_step_is_named(query, trace, answer, step, reason):
    check = check_trace(Problem(RULES, ("red",), query), trace)
    assert (check.valid, check.answer, check.step) == (False, answer, step)
    assert reason in check.reason


def test_a_long_chain_among_many_rules():
    chain = [Rule((f"p{i}",), f"p{i + 1}") for i in range(200)]
    idle = [Rule((f"q{i}",), "goal") for i in range(5000)]
    problem = Problem((*idle, *reversed(chain)), ("p0",), "goal")
    assert check_trace(problem, problem.solve().trace) == TraceCheck(True, 0)
