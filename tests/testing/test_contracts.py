"""Everything in the registry keeps its contract, and each check catches a piece that does not."""

import itertools
import random
import threading

import numpy as np
import pytest

import teachsim
from helpers import TINY_DRAWN_LOGIC, TINY_REASONER, TINY_WORD_NETWORKS, cube
from teachsim import Draw, Equivalence, Linear, Membership
from teachsim.registry.building import build_learner
from teachsim.registry.catalog import LEARNERS, TEACHERS
from teachsim.testing import check_learner, check_teacher

# A new built-in is checked by its bare name. List specs here if it needs options, is slow with its defaults,
# or has options that take another path through its code.
SPECS = {
    "elimination": ["elimination", "elimination:form=disjunction,monotone=true"],
    "gradient-flow": ["gradient-flow:time=10"],
    "halving": ["halving", "halving:concepts=thresholds,max_weight=2"],
    "query-by-committee": ["query-by-committee", "query-by-committee:pool=4"],
    "sklearn": ["sklearn", "sklearn:model=linear_model.Perceptron"],
    "transformer": ["transformer:depth=1,width=8,heads=1,learning_rate=0.02,max_steps=100"],
    "uncertainty-sampling": ["uncertainty-sampling", "uncertainty-sampling:learner=perceptron,pool=4"],
    "winnow": ["winnow", "winnow:alpha=3/2,monotone=true"],
    "lm": [],  # tests/models/language checks it, with a function and with tiny networks
    "max-margin": ["max-margin", "max-margin:solver=cvxpy"],
    "logic-transformer": [TINY_REASONER],
    "logic-search": ["logic-search:batch=8"],
    "mix": ["mix:teachers=iid/teaching-set/first-counterexample:n=2,shares=3/1/1"],
    "mlp": ["mlp", "mlp:activation=tanh,warm_start=false,batch_size=4"],
    "small-to-large": [],  # it refuses the small logic task, which is finite; see below
    "soft-margin": ["soft-margin", "soft-margin:penalty=l1"],
    "random-counterexample": ["random-counterexample", "random-counterexample:n=5"],
    "rnn": [TINY_WORD_NETWORKS["rnn"], TINY_WORD_NETWORKS["rnn"] + ",cell=lstm"],
    "discrete-rnn": [TINY_WORD_NETWORKS["discrete-rnn"]],
    "word-transformer": [TINY_WORD_NETWORKS["word-transformer"]],
    **{tester: [f"{tester}:max_cost=300"] for tester in ("random-walk", "random-wp")},
}
NETWORKS = ("mlp", "transformer")
"""They compile again for each kind of output, so the quick tests give them one bit."""


def specs(catalog):
    return [spec for name in sorted(catalog.built_in) for spec in SPECS.get(name, [name])]


def slow_on_words(spec):
    return pytest.param(spec, marks=[pytest.mark.slow] if spec.split(":")[0] in TINY_WORD_NETWORKS else [])


@pytest.mark.parametrize("spec", list(map(slow_on_words, specs(LEARNERS))))
def test_every_built_in_learner(spec):
    if spec == "aalpy":
        pytest.importorskip("aalpy")
    if spec.startswith(NETWORKS):
        one_bit = build_learner(spec).piece
        one_bit.offers -= {"bits", "classes"}
        check_learner(one_bit)
    else:
        check_learner(spec)


@pytest.mark.slow
@pytest.mark.parametrize("spec", [spec for spec in specs(LEARNERS) if spec.startswith(NETWORKS)])
def test_networks_on_every_output_that_they_offer(spec):
    check_learner(spec)


@pytest.mark.parametrize("spec", specs(TEACHERS))
def test_every_built_in_teacher(spec):
    check_teacher(spec, learner=TINY_REASONER if spec.startswith("logic") else None)


def test_the_teacher_that_grows_its_problems():
    check_teacher("small-to-large:start=1,threshold=1,probes=4,batch=8", task=TINY_DRAWN_LOGIC, learner=TINY_REASONER)


@pytest.mark.parametrize("task", ["tomita:n=6", "addition:base=2,max_length=3", "composition:n=2,k=2"])
@pytest.mark.parametrize(
    "spec", ["first-counterexample", "random-counterexample:n=5", "iid", "level-replay", "wp-method"]
)
def test_teachers_keep_their_contract_on_words(spec, task):
    check_teacher(spec, task=task, learner="rpni", budget=6)


class Perceptron(teachsim.Learner):
    offers = frozenset({"linear", "scores"})
    cheap = True

    def start(self, domain, rng):
        self.w = rng.integers(-1, 2, domain.n_inputs + 1)

    def update(self, examples):
        for x, label in zip(examples.inputs, examples.labels, strict=True):
            self.w += (label - int(self.w @ [*x, 1] >= 0)) * np.array([*x, 1])

    def hypothesis(self):
        return Linear(self.w[:-1], self.w[-1])

    def count_harmless(self, examples):
        return int(np.append(self.hypothesis().predict(examples.inputs) != examples.labels, True).argmax())


def variant(**members):
    return type("Variant", (Perceptron,), members)


def memoriser(domain, rng):
    positives = set()
    yield Membership(rng.integers(0, 2, (2, domain.n_inputs)))
    while True:
        answer = yield Equivalence(lambda xs, known=frozenset(positives): [x.tobytes() in known for x in xs])
        positives |= {x.tobytes() for x in answer.inputs[answer.labels == 1]}


def gives_up(domain):
    yield Draw(3)


def domain_of(task):
    inputs = task.as_inputs(cube(task.n_inputs))
    return inputs[task.contains(inputs)]


class InOrder:
    def __init__(self):
        self.shown = 0

    def __call__(self, view):
        inputs = domain_of(view.task)
        if self.shown == len(inputs):
            raise teachsim.Stalled
        self.shown += 1
        return inputs[self.shown - 1 : self.shown]


@pytest.mark.parametrize(
    "learner",
    [Perceptron, Perceptron(), variant(streaming=True), memoriser, gives_up, lambda examples: lambda x: x[:, 0]],
)
def test_sound_learners_pass_whatever_their_outcome(learner):
    check_learner(learner)


@pytest.mark.parametrize("teacher", [InOrder, InOrder(), lambda view: view.task.sample(50, view.rng, "uniform")])
def test_sound_teachers_pass_whatever_their_outcome(teacher):
    check_teacher(teacher)


def test_partners_are_found_in_the_registry_or_given():
    class Words(teachsim.Task):
        offers = frozenset({"spelling"})

        def label(self, inputs):
            return np.array([len(word) % 2 for word in inputs])

        def sample(self, n, rng, distribution):
            return ["a" * length for length in rng.integers(1, 6, n)]

    def reader(examples):
        known = dict(zip(examples.inputs, examples.labels, strict=True))
        return lambda words: [known.get(word, 0) for word in words]

    teachsim.register_teacher("speller", lambda view: ["aa"], needs=["spelling"])
    with pytest.raises(AssertionError, match="pass a task= and a learner=.*'spelling'"):
        check_teacher("speller")
    check_teacher("speller", task=Words(), learner=reader)
    teachsim.register_task("words", Words)
    teachsim.register_learner("reader", reader, needs=["spelling"])
    check_teacher("speller")
    check_learner("reader")
    with pytest.raises(teachsim.InputError, match="did you mean 'speller'"):
        check_teacher("speler")


class NeverForgets(teachsim.Teacher):
    rounds = 0

    def start(self, task, learner):
        pass

    def __call__(self, view):
        self.rounds += 1
        return view.counterexamples(self.rounds)


class CrashesAtStart(InOrder):
    def start(self, task, learner):
        return task.depth


def with_a_positive(view):
    inputs = domain_of(view.task)
    return [inputs[view.task.label(inputs) == 1][0], *view.counterexamples(1)]


ROUNDS = itertools.count()


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda view: view.counterexamples(1 + int(random.random() > 2)), "global generator of random"),
        (lambda view: view.counterexamples(1 + int(np.random.rand() > 2)), "global generator of numpy"),
        (lambda view: view.task.sample(2, np.random.default_rng(), "uniform"), "same seed"),
        (lambda view: view.task.sample(2, np.random.default_rng(next(ROUNDS)), "uniform"), "same seed"),
        (NeverForgets, "reset the rest in start"),
        (CrashesAtStart, "AttributeError.*To refuse a pairing"),
        (lambda view: [view.history.inputs[-1]], "after 0 examples.*IndexError"),
        (with_a_positive, "labels are all 0"),
        (lambda view: view.rng.integers(0, 2, (4, view.task.n_inputs)), "is a don't-care"),
        (lambda view: np.full((1, view.task.n_inputs), 2), "ended as an error"),
        (lambda view: view.counterexamples(1)[:0], "returned no inputs"),
        (lambda view: view.counterexamples(1 // (view.remaining + len(view.history) - 1) + 1), "budget of 1\\)"),
    ],
)
def test_a_broken_teacher_is_caught(teacher, cause):
    with pytest.raises(AssertionError, match=cause):
        check_teacher(teacher)


class Upside(teachsim.Hypothesis):
    def __init__(self, linear):
        self.linear = linear

    def predict(self, inputs):
        return self.linear.predict(inputs)

    def scores(self, inputs):
        return -self.linear.scores(inputs)


class AllAlike(Upside):
    def same_as(self, other):
        return True


def keeps_weights(self, domain, rng):
    if len(getattr(self, "w", ())) != domain.n_inputs + 1:
        Perceptron.start(self, domain, rng)


def holds_a_lock(self, domain, rng):
    Perceptron.start(self, domain, rng)
    self.lock = threading.Lock()


def shallow_copy(self, memo):
    copy = type(self)()
    copy.w = self.w
    return copy


def blank_copy(self, memo):
    copy = type(self)()
    copy.w = np.full_like(self.w, 9)
    return copy


def needs_both_classes(examples):
    if len(examples):
        examples.inputs[examples.labels == 1][0]
    return lambda x: x[:, 0]


def refuses_repeats(self, examples):
    if len(np.unique(examples.inputs, axis=0)) < len(examples):
        raise ValueError("singular matrix")
    Perceptron.update(self, examples)


def shares_its_table(domain):
    positives = set()
    while True:
        answer = yield Equivalence(lambda xs: [x.tobytes() in positives for x in xs])
        positives.update(x.tobytes() for x in answer.inputs[answer.labels == 1])


NO_SHORTCUT = {"count_harmless": teachsim.Learner.count_harmless}
PLAIN = {"offers": (), **NO_SHORTCUT}


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (lambda examples: Linear(examples.inputs[0]), "after 0 examples.*IndexError"),
        (needs_both_classes, "IndexError"),
        (variant(update=lambda self, batch: batch.labels.item()), "ValueError"),
        (variant(update=refuses_repeats, **NO_SHORTCUT), "with a repeat.*singular"),
        (variant(start=lambda self, domain, rng: Perceptron.start(self, domain, np.random.default_rng())), "same seed"),
        (lambda examples: Linear(np.random.rand(examples.inputs.shape[1])), "global generator of numpy"),
        (variant(start=keeps_weights), "reset the rest in start"),
        (variant(**PLAIN, hypothesis=lambda self: lambda x: x @ self.w[:-1] + self.w[-1] >= 0), "immutable"),
        (shares_its_table, "immutable"),
        (variant(hypothesis=lambda self: Perceptron.hypothesis(self).predict), "offers 'linear'"),
        (variant(offers=["formula"]), "offers 'formula'"),
        (variant(offers=["scores"], hypothesis=lambda self: Perceptron.hypothesis(self).predict), "offers 'scores'"),
        (variant(offers=["scores"], hypothesis=lambda self: Upside(Perceptron.hypothesis(self))), "scores must be"),
        (variant(**PLAIN, hypothesis=lambda self: AllAlike(Perceptron.hypothesis(self))), "same_as"),
        (variant(start=holds_a_lock), "copyable = False"),
        (variant(__deepcopy__=shallow_copy), "teaching a copy changed"),
        (variant(__deepcopy__=blank_copy), "a copy learned something else"),
        (variant(count_harmless=lambda self, batch: Perceptron.count_harmless(self, batch) + 1), "count_harmless"),
        (variant(count_harmless=lambda self, batch: -1), "whole number"),
    ],
)
def test_a_broken_learner_is_caught(learner, cause):
    with pytest.raises(AssertionError, match=cause):
        check_learner(learner)


class Memoriser(teachsim.Learner):
    """It learns any kind of output by itself."""

    offers = frozenset({"bits", "classes"})

    def start(self, domain, rng):
        self.outputs, self.known = domain.output_space, {}

    def update(self, examples):
        rows = self.outputs.to_bits(examples.labels).clip(0)
        self.known = self.known | dict(zip(map(bytes, examples.inputs), rows, strict=True))

    def bits(self):
        known, unknown = self.known, np.zeros(len(self.outputs.bit_names), np.int8)
        return lambda inputs: np.array([known.get(bytes(x), unknown) for x in inputs])

    def hypothesis(self):
        return Scored(self.bits(), self.outputs)


class Scored(teachsim.Hypothesis):
    def __init__(self, bits, outputs):
        self.bits, self.outputs = bits, outputs

    def predict(self, inputs):
        return self.outputs.from_bits(self.bits(inputs))

    def scores(self, inputs):
        return self.bits(inputs) - 0.5


class ScoredBackwards(Scored):
    def scores(self, inputs):
        return super().scores(inputs)[:, ::-1]


class RepeatsDontCares(Memoriser):
    def update(self, examples):
        self.known = self.known | dict(
            zip(map(bytes, examples.inputs), self.outputs.to_bits(examples.labels), strict=True)
        )


class GivesNumbers(Memoriser):
    def hypothesis(self):
        bits = self.bits()
        return (lambda x: bits(x).argmax(axis=1)) if self.outputs.kind == "classes" else super().hypothesis()


class Backwards(Memoriser):
    def hypothesis(self):
        return ScoredBackwards(self.bits(), self.outputs)


def offering(learner, *words):
    return type("Offering", (learner,), {"offers": frozenset(words)})


def test_a_learner_meets_the_outputs_that_it_offers_and_no_others():
    check_learner(offering(Memoriser, "bits", "classes", "scores"))
    check_learner(offering(RepeatsDontCares, "classes"))
    check_learner(offering(GivesNumbers, "bits"))
    for learner, cause in (
        (RepeatsDontCares, "must be 0 or 1, not -1(?s:.*)2 outputs"),
        (GivesNumbers, "not one of the classes(?s:.*)3 named classes"),
        (offering(Backwards, "bits", "scores"), "scores must be(?s:.*)2 outputs"),
        (offering(Backwards, "classes", "scores"), "scores must be(?s:.*)3 named classes"),
    ):
        with pytest.raises(AssertionError, match=cause):
            check_learner(learner)


def test_copies_for_each_output_keep_the_contract():
    check_learner(Perceptron, task="adder:m=2")
    check_teacher("worst-counterexample", task="adder:m=2")


def test_a_learner_that_says_it_cannot_be_copied_is_not():
    check_learner(variant(start=holds_a_lock, copyable=False))
