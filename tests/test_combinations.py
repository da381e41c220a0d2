"""Every built-in task, learner and teacher together: refused up front with the reason, or right by brute force."""

import itertools
import random
import re
from collections import Counter
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from helpers import (
    TINY_LOGIC,
    TINY_REASONER,
    TINY_WORD_NETWORKS,
    brute_label,
    cube,
    exact_labels,
    threshold_functions,
    words_up_to,
)
from teachsim import InputError, Learner, make_task
from teachsim.loop.running import start_trial
from teachsim.loop.setup import Options, prepare
from teachsim.registry.building import build_learner
from teachsim.registry.builtins import STAND_INS
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS
from teachsim.sequences import WordTask

BUDGET = 12
DONT_CARE = -1
ONE_PREDICATE = "finite-logic:predicates=1,rules=0"
FILES = {
    "dont-cares.pla": ".i 3\n.o 1\n.type fr\n11- 1\n101 1\n00- 0\n",  # no label for 010, 011 and 100
    "rows.csv": "a,b,c,y\n0,0,1,1\n0,1,1,0\n1,0,1,0\n1,1,1,1\n0,0,0,0\n",
    # Each output has its own don't-cares, and 011 and 100 have no label at all.
    "outputs.pla": ".i 3\n.o 2\n.type fr\n11- 1-\n101 10\n00- 01\n010 -1\n",
    "words.abbadingo": "5 2\n1 0\n0 1 0\n1 2 0 1\n0 2 1 1\n1 3 1 0 0\n",
}
FUNCTIONS = {
    "classes": lambda a, b, c: ("few", "few", "some", "many")[a + b + c],
    "palindromes": WordTask(lambda word: word == word[::-1], "ab", max_length=2),
}
NOT_ONE_BIT = ["adder:m=1", "outputs.pla", "classes"]
# A new task needs an entry. Few different sizes keep JAX's compilations few.
TINY_TASKS = {
    "adder": ["adder:m=1"],
    "addition": ["addition:base=2"],
    "comparator": ["comparator:m=1,levels=carry"],
    "composition": ["composition:n=2,k=2"],
    "conjunction": ["conjunction:d=3,k=2"],
    "constant": ["constant:d=1,value=0", "constant:d=2,value=1"],
    "cycle-navigation": ["cycle-navigation:n=3,max_length=2"],
    "decision-tree": ["decision-tree:d=3,depth=2"],
    "disjunction": ["disjunction:d=2,k=2"],
    "dnf": ["dnf:d=3,terms=2,k=2"],
    "even-pairs": ["even-pairs:max_length=3"],
    "file": list(FILES),
    "finite-logic": [TINY_LOGIC, ONE_PREDICATE],
    "flip-flop": ["flip-flop:trace=true"],
    "formula": ["formula:a & !a & b"],
    "group": ["group:name=C3"],
    "horn": ["horn:d=3,rules=2"],
    "logic": ["logic:preset=quick,max_predicates=2,max_rules=1,words=2,search=64"],
    "majority": ["majority:d=3"],
    "modular-arithmetic": ["modular-arithmetic:modulus=2,well_formed=true"],
    "monotone-dnf": ["monotone-dnf:d=2,terms=2,k=1"],
    "parity": ["parity:d=2,k=2"],
    "parity-check": ["parity-check"],
    "point": ["point:d=1"],
    "random-dfa": ["random-dfa:states=3,symbols=2"],
    "random-mealy": ["random-mealy:states=2,symbols=2,outputs=2,max_length=3"],
    "regex": ["regex:pattern=a*b"],
    "threshold": ["threshold:d=2"],
    "tomita": ["tomita:n=1"],
}
# Any other learner or teacher runs under its bare name.
TINY_LEARNERS = {
    "gradient-flow": "gradient-flow:time=10",
    "logic-transformer": TINY_REASONER,
    "logistic": "logistic:max_steps=50",
    "mlp": "mlp:width=8,max_steps=50",
    "transformer": "transformer:depth=1,width=8,heads=1,learning_rate=0.02,max_steps=10",
    **TINY_WORD_NETWORKS,
}
TINY_TEACHERS = {
    "adversarial": "adversarial:probes=300",
    "boundary-search": "boundary-search:probes=300,patience=1",
    "greedy-lookahead": "greedy-lookahead:candidates=2",
    "logic-search": "logic-search:batch=8",
    "mix": "mix:teachers=iid/first-counterexample",
    "sampled-counterexample": "sampled-counterexample:epsilon=0.2",
    "small-to-large": "small-to-large:start=1,probes=4,batch=8",
    **{tester: f"{tester}:max_cost=100" for tester in ("random-walk", "random-wp", "w-method", "wp-method")},
}
COSTLY = {"gradient-flow", "logic-transformer", "logistic", "mlp", "sklearn", "soft-margin", "transformer"}
COSTLY |= set(TINY_WORD_NETWORKS)
ON_WORDS = {"aalpy", "l-sharp", "l-star", "rpni", *TINY_WORD_NETWORKS}
REASONS = re.compile(
    r"needs a .*, and '[\w-]+' is not offered by"
    r"|the task is not linear"
    r"|the domain may have at most 64 inputs"
    r"|probes cannot try all sets"
    r"|it has no teaching set"
    r"|it needs the task logic"
    r"|does not offer '(bits|classes|words)'; only a passive learner"
)

ALL_TASKS = [spec for specs in TINY_TASKS.values() for spec in specs] + list(FUNCTIONS)
# A language model meets every task in tests/models/language, since it has no tiny spec.
ALL_LEARNERS = sorted(LEARNERS.built_in - {"lm"} - (set() if find_spec("aalpy") else {"aalpy"}))
ALL_TEACHERS = sorted(TEACHERS.built_in)
ALL_TRIPLES = list(itertools.product(ALL_TASKS, ALL_LEARNERS, ALL_TEACHERS))
CHEAP_LEARNERS = sorted(set(ALL_LEARNERS) - COSTLY)


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """Built once, as a sweep's worker does."""
    folder = tmp_path_factory.mktemp("tasks")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    given = {name: folder / name for name in FILES} | FUNCTIONS
    given["outputs.pla"] = f"file:path={folder / 'outputs.pla'},output=all"
    return {spec: make_task(given.get(spec, spec)) for spec in ALL_TASKS}


def prepared(tasks, task, learner, teacher, options):
    """None if it is refused, which must be for a known reason and not for a crash."""
    # A name that stands for another learner on this task takes that one's options.
    meant = next((STAND_INS[learner, word] for word in tasks[task].offers if (learner, word) in STAND_INS), learner)
    specs = TINY_LEARNERS.get(meant, meant).replace(meant, learner, 1), TINY_TEACHERS.get(teacher, teacher)
    try:
        return prepare(tasks[task], *specs, 0, options, task_name=task)
    except InputError as refusal:
        if not REASONS.search(str(refusal)):
            raise
        return None


class Truth:
    """A task's whole domain with its labels. It shares no code with the verifier."""

    def __init__(self, task):
        self.task = task
        inputs = task.as_inputs(cube(task.n_inputs)) if "cube" in task.offers else every_tiny_problem(task)
        self.inputs = inputs[task.contains(inputs)]
        self.labels = task.label(self.inputs)
        self.texts = [task.format_input(x) for x in self.inputs]
        self.label_of = dict(zip(self.texts, self.labels.tolist(), strict=True))

    def answer_to(self, single_input):
        """The label that a learner is given, also for a don't-care."""
        no_label = [DONT_CARE] * self.labels.shape[1] if self.labels.ndim == 2 else 0
        return self.label_of.get(self.task.format_input(single_input), no_label)

    def is_error(self, text, hypothesis):
        return text in self.errors(hypothesis)

    def errors(self, hypothesis):
        # A logic model may decode no answer, which ``predict`` would turn into a 0.
        answers = np.asarray(getattr(hypothesis, "answers", hypothesis.predict)(self.inputs)).tolist()
        return {text for text, answer in zip(self.texts, answers, strict=True) if self.wrong_outputs(text, answer)}

    def wrong_outputs(self, text, answer):
        if not isinstance(label := self.label_of[text], list):
            return [0] if answer != label else []
        return [place for place, bit in enumerate(label) if bit not in (DONT_CARE, answer[place])]

    def spelled(self, text):
        """A label as a record has it."""
        label = self.label_of.get(text)
        return "".join("01-"[bit] for bit in label) if isinstance(label, list) else label

    def columns(self):
        """What a learner of one bit has to fit, for each output or class: a label for each input that has one."""
        if self.labels.ndim == 2:
            table = self.labels.T
        else:
            table = [self.labels == value for value in getattr(self.task.output_space, "values", [1])]
        return [
            {text: bit for text, bit in zip(self.texts, column, strict=True) if bit != DONT_CARE} for column in table
        ]


class WordTruth:
    """The same for words. A finite domain is listed whole. On all lengths, so are the words that suffice."""

    def __init__(self, task):
        self.task, self.alphabet = task, task.input_space.alphabet
        self.short = words_up_to(self.alphabet, 3 if task.max_length is None else task.max_length)

    def answer_to(self, word):
        return brute_label(self.task.machine, word) if self.task.machine else self.task.label([word])[0]

    def wrong_among(self, words, hypothesis):
        words = self.task.as_inputs(words)
        words = words[self.task.contains(words)]
        answers = zip(words, hypothesis.predict(words), strict=True)
        return [word for word, answer in answers if str(answer) != str(self.answer_to(word))]

    def is_error(self, text, hypothesis):
        return bool(self.wrong_among([tuple(text.split())], hypothesis))

    def errors(self, hypothesis):
        if self.task.max_length is not None or "automaton" not in hypothesis.shows:
            return self.wrong_among(self.short, hypothesis)
        machines = [self.task.machine, hypothesis.automaton(), *filter(None, [self.task.domain.dfa])]
        # Words that lead all the machines to the same states have the same future, so one of them is extended.
        words, seen = [((), (0,) * len(machines))], set()
        for word, states in words:
            if states not in seen:
                seen.add(states)
                for column, symbol in enumerate(self.alphabet):
                    following = (one.transitions[state, column] for one, state in zip(machines, states, strict=True))
                    words.append(((*word, symbol), tuple(following)))
        return self.wrong_among([*self.short, *(word for word, _ in words)], hypothesis)


@cache
def truth_of(task):
    return WordTruth(task) if "sequences" in task.offers else Truth(task)


def every_tiny_problem(task):
    """With at most one rule, and the facts in any order."""
    words = task.vocabulary.words
    assert len(words) <= 2 and task.limits.max_rules <= 1
    rules = ["", *(f"If {body} then {head} ." for body, head in itertools.permutations(words, 2))]
    facts = [" , ".join(some) for size in range(len(words) + 1) for some in itertools.permutations(words, size)]
    parts = itertools.product(rules, facts, words)
    return task.as_inputs([f"Rules: {rule} Facts: {known} . Query: {query} ?" for rule, known, query in parts])


@cache
def halfspaces(n_inputs):
    return [exact_labels(weights, bias, cube(n_inputs)) for weights, bias in threshold_functions(n_inputs)]


def run_checked(setup):
    """Every verdict on the way is checked, so that neither a false nor a late ``exact`` passes."""
    truth, trial = truth_of(setup.task.piece), start_trial(setup)
    for _ in range(4 * setup.budget + 4):
        if (verdict := trial.watcher.verdict) is not None:
            check_verdict(verdict, trial.watcher.hypothesis, truth)
        if trial.outcome is not None:
            break
        trial.step()
    assert trial.outcome is not None, "the trial does not end"
    record = trial.record()
    assert record.outcome != "error", record.message
    check_counts(record)
    if record.outcome == "exact":
        assert record.proof and not truth.errors(trial.watcher.hypothesis)
    if trial.oracle.history is not None:
        check_history(record, trial.oracle.history.examples(), truth)
    assert (record.certificate is not None) == (record.outcome == "unrealizable")
    if record.certificate is not None:
        check_certificate(record, truth, is_linear="linear" in setup.learner.piece.offers)
    return record


def check_verdict(verdict, hypothesis, truth):
    if verdict.status == "refuted":
        assert truth.is_error(verdict.counterexample, hypothesis)
        if truth.task.output_space.kind == "bits":
            [answer] = hypothesis.predict(truth.task.as_inputs(verdict.counterexample))
            assert list(verdict.wrong_outputs) == truth.wrong_outputs(verdict.counterexample, answer)
    else:
        assert not truth.errors(hypothesis), f"{verdict.status} with errors"
    if isinstance(truth, WordTruth) and verdict.status == "exact":
        assert truth.task.max_length is not None or "automaton" in hypothesis.shows


def check_counts(record):
    assert record.samples == record.membership_queries + record.counterexamples + record.draws + record.taught
    assert record.samples == record.total_samples <= record.budget
    assert record.equivalence_queries <= record.counterexamples + record.taught + 1
    assert record.exact_at_end == (record.outcome == "exact")
    if record.outcome == "budget":
        assert record.samples == record.budget
    if record.outcome == "exact" and record.last_inexact_at is not None:
        assert record.last_inexact_at < record.samples


def check_history(record, shown, truth):
    texts = [truth.task.format_input(x) for x in shown.inputs]
    assert (len(texts), len(set(texts))) == (record.samples, record.distinct_samples)
    assert shown.labels.tolist() == list(map(truth.answer_to, shown.inputs))
    assert np.count_nonzero(~truth.task.contains(shown.inputs)) <= record.membership_queries
    assert record.symbols == (sum(map(len, shown.inputs)) if isinstance(truth, WordTruth) else None)


def check_certificate(record, truth, is_linear):
    pairs = [(example["input"], example["label"]) for example in record.certificate]
    assert pairs and all(truth.spelled(text) == label for text, label in pairs)

    def is_halfspace(column):
        rows = [(int(text, 2), column[text]) for text, _ in pairs if text in column]
        return any(all(table[row] == bit for row, bit in rows) for table in halfspaces(record.inputs))

    if is_linear:
        assert not all(map(is_halfspace, truth.columns()))


def run_all(tasks, triples, options):
    """The outcomes, counted. It fails only at the end, naming the triples. ``pytest -s`` shows the counts."""
    outcomes, faults = Counter(), []
    for triple in triples:
        try:
            setup = prepared(tasks, *triple, options)
            outcomes["refused" if setup is None else run_checked(setup).outcome] += 1
        except Exception as fault:
            faults.append(f"{' '.join(triple)}: {fault!r:.400}")
    print(dict(outcomes))
    assert not faults, "\n".join([f"{len(faults)} faults", *faults[:10]])
    return outcomes


def test_every_task_has_a_tiny_spec():
    assert set(TINY_TASKS) == TASKS.built_in


def accepted_triples(tasks, learner, teachers):
    """A learner that first-counterexample cannot teach a task meets the other teachers in the complete product."""
    fitting = [task for task in ALL_TASKS if prepared(tasks, task, learner, "first-counterexample", Options(0))]
    triples = itertools.product(fitting, [learner], teachers)
    return [triple for triple in triples if prepared(tasks, *triple, Options(0))]


def test_every_triple_is_accepted_or_refused_with_the_reason(tasks):
    accepted = set()
    for learner in ALL_LEARNERS:  # sklearn's check is a fit, which is slow and cannot depend on the teacher
        accepted.update(
            accepted_triples(tasks, learner, ["first-counterexample"] if learner == "sklearn" else ALL_TEACHERS)
        )
    assert [set(names) for names in zip(*accepted, strict=True)] == [{*ALL_TASKS}, {*ALL_LEARNERS}, {*ALL_TEACHERS}]
    built = {name: build_learner(TINY_LEARNERS.get(name, name)).piece for name in ALL_LEARNERS}
    passive = {name for name, learner in built.items() if isinstance(learner, Learner)}
    for task, learner in itertools.product(ALL_TASKS, ALL_LEARNERS):
        [domain] = tasks[task].offers & {"cube", "logic", "sequences"}
        own_domain = "sequences" if learner in ON_WORDS else "logic" if learner == "logic-transformer" else "cube"
        fits = learner == "transformer" or domain == own_domain
        fits &= task not in NOT_ONE_BIT or learner in passive
        assert ((task, learner, "first-counterexample") in accepted) == fits, (task, learner)


@pytest.mark.parametrize("learner", CHEAP_LEARNERS)
def test_a_cheap_learner_meets_every_task_and_every_teacher(tasks, learner):
    accepted = [(task, teacher) for task, _, teacher in accepted_triples(tasks, learner, ALL_TEACHERS)]
    random.Random(learner).shuffle(accepted)  # so that the learners share out the pairs of task and teacher
    covering = {*{pair[0]: pair for pair in accepted}.values(), *{pair[1]: pair for pair in accepted}.values()}
    triples = [(task, learner, teacher) for task, teacher in sorted(covering)]
    assert run_all(tasks, triples, Options(BUDGET))["exact"]
    assert run_all(tasks, triples, Options(0))["budget"]


@pytest.mark.slow
@pytest.mark.parametrize("budget", [0, BUDGET])
@pytest.mark.parametrize("learner", ALL_LEARNERS)
def test_the_complete_product(tasks, learner, budget):
    triples = [triple for triple in ALL_TRIPLES if triple[1] == learner]
    # optimal trains on every set of examples up to the budget, and 15 words have some 32,000 sets of up to 12.
    on_pairs = [triple for triple in triples if triple[2] == "optimal" and "sequences" in tasks[triple[0]].offers]
    on_pairs = on_pairs if learner in COSTLY else []
    outcomes = run_all(tasks, [triple for triple in triples if triple not in on_pairs], Options(budget))
    outcomes += run_all(tasks, on_pairs, Options(min(budget, 2)))
    assert outcomes.total() > outcomes["refused"]


@pytest.mark.slow
def test_a_logic_model_that_trains_for_long_enough_is_exact_by_its_decoded_answers(tasks):
    triples = itertools.product([ONE_PREDICATE], ["logic-transformer"], ALL_TEACHERS)
    assert run_all(tasks, triples, Options(1000))["exact"]
