"""Automata, their products and their errors, against brute force."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from helpers import brute_label, random_automaton, words_up_to
from teachsim import InputError, verify
from teachsim.sequences import Automaton, Words, WordTask, draw_errors, errors_by_length

LONGEST = 7


def similar_pair(seed):
    """Two small machines that are often equal, or differ only on longer words."""
    rng = np.random.default_rng(seed)
    one = random_automaton(rng, rng.integers(1, 5), rng.integers(1, 3), ("dfa", "moore", "mealy")[seed % 3])
    transitions, outputs = np.tile(one.transitions, (2, 1)), np.concatenate([one.outputs] * 2)
    transitions += one.n_states * rng.integers(0, 2, transitions.shape)  # each state twice, with the same labels
    for table in (transitions, outputs):
        if rng.random() < 0.9:
            table.flat[rng.integers(table.size)] = table.flat[rng.integers(table.size)]
    return one, Automaton(one.alphabet, transitions, outputs, one.kind)


def wrong_words(one, other, longest=LONGEST):
    return [word for word in words_up_to(one.alphabet, longest) if brute_label(one, word) != brute_label(other, word)]


@pytest.mark.parametrize("seeds", [range(120), pytest.param(range(120, 6000), marks=pytest.mark.slow)])
def test_verdicts_errors_and_counts_agree_with_brute_force(seeds):
    statuses = Counter()
    for seed in seeds:
        (one, other), rng = similar_pair(seed), np.random.default_rng(seed)
        # Machines of a and b states that differ do so on a word of at most a + b - 1 symbols.
        wrong, task = wrong_words(one, other, one.n_states + other.n_states - 1), WordTask(one)
        statuses[(verdict := verify(task, other)).status] += 1
        assert verdict.counterexample == (" ".join(wrong[0]) if wrong else None)
        assert (one.minimized().to_json() == other.minimized().to_json()) == (not wrong)
        wrong = wrong_words(one, other)
        assert errors_by_length(task, other, LONGEST) == [sum(len(w) == n for w in wrong) for n in range(LONGEST + 1)]
        assert list(task.errors(other).counterexamples(9, "first", rng))[: len(wrong)] == wrong[:9]
        drawn = task.errors(other).counterexamples(5, "random", rng)[: len(wrong)]
        assert list(map(len, drawn)) == list(map(len, wrong[:5])) and len(set(drawn) & set(wrong)) == len(drawn)
        finite, short = WordTask(one, max_length=4), [word for word in wrong if len(word) <= 4]
        assert (
            verify(finite, other, count=True).errors == verify(finite, other.predict, count=True).errors == len(short)
        )
        assert sorted(finite.errors(other).counterexamples(99, "random", rng)) == sorted(short)
    assert min(statuses["exact"], statuses["refuted"]) > len(seeds) / 5


@pytest.mark.slow
def test_verdicts_and_shortest_errors_agree_with_aalpy():
    aalpy = pytest.importorskip("aalpy")

    def converted(machine):
        rows = [dict(zip(machine.alphabet, row, strict=True)) for row in machine.transitions.tolist()]
        if machine.kind == "mealy":
            pairs = zip(rows, machine.outputs.tolist(), strict=True)
            states = [{s: (o, row[s]) for s, o in zip(row, outputs, strict=True)} for row, outputs in pairs]
            return aalpy.MealyMachine.from_state_setup(dict(enumerate(states)))
        kind = aalpy.Dfa if machine.kind == "dfa" else aalpy.MooreMachine
        return kind.from_state_setup(dict(enumerate(zip(machine.outputs.tolist(), rows, strict=True))))

    for seed in range(3000):
        one, other = similar_pair(seed)
        theirs = aalpy.bisimilar(converted(one), converted(other), return_cex=True)
        ours = verify(WordTask(one), other).counterexample
        assert (ours is None) == (theirs is None) and len((ours or "").split()) == len(theirs or ())


def test_minimisation_keeps_one_state_for_each_behaviour():
    for seed in range(90):
        _, machine = similar_pair(seed)
        suffixes = words_up_to(machine.alphabet, machine.n_states)
        behaviours = {tuple(brute_label(machine, w, state) for w in suffixes) for state in machine.access_words()}
        assert machine.minimized().n_states == len(behaviours)
        assert not wrong_words(machine, machine.minimized())


def counter(n):
    """Accepts the words that have exactly n symbols a."""
    return Automaton.explore("ab", 0, lambda seen, symbol: min(seen + (symbol == "a"), n + 1), lambda seen: seen == n)


def test_machines_that_first_differ_at_length_1000_are_refuted_with_that_word():
    task, nothing = WordTask(counter(1000)), Automaton("ab", [[0, 0]], [0])
    assert verify(task, nothing).counterexample == " ".join("a" * 1000)
    assert errors_by_length(task, nothing, 1002)[999:] == [0, 1, 1001, 1002 * 1001 // 2]
    assert verify(WordTask(counter(1000), max_length=999), nothing).detail == "on all words of up to 999 symbols"
    assert counter(1000).minimized().n_states == 1002


def test_errors_of_one_length_are_uniform():
    task, model, rng = WordTask(counter(2)), counter(3), np.random.default_rng(0)
    drawn = Counter(word for _ in range(700) for word in draw_errors(task, model, 5, 1, rng))
    assert drawn.keys() == {word for word in itertools.product("ab", repeat=5) if word.count("a") in (2, 3)}
    assert stats.chisquare(list(drawn.values())).pvalue > 1e-3
    assert all(word.count("a") in (2, 3) for word in draw_errors(task, model, 300, 5, rng))


def test_the_error_mass_is_the_chance_under_the_named_distribution():
    task, nothing = WordTask(counter(0)), Automaton("ab", [[0, 0]], [0])
    assert task.errors(nothing).mass() == Fraction(1, 11) / (1 - Fraction(10, 11) / 2) == Fraction(1, 6)
    assert "geometric:mean=10" in task.error_measure()
    assert task.label(task.sample(20_000, np.random.default_rng(0))).mean() == pytest.approx(1 / 6, abs=0.01)


def test_a_product_combines_the_labels():
    rng = np.random.default_rng(0)
    for kind in ("dfa", "mealy"):
        one, other = (random_automaton(rng, 4, 2, kind) for _ in range(2))
        both = one.product(other, max)
        for word in words_up_to(one.alphabet, 5):
            labels = brute_label(one, word), brute_label(other, word)
            assert brute_label(both, word) == (max(labels) if kind == "dfa" else tuple(map(max, *labels)))


def test_symbols_are_matched_by_name():
    assert verify(WordTask(counter(1)), Automaton("ba", [[0, 1], [1, 2], [2, 2]], [0, 1, 0])).status == "exact"
    assert verify(WordTask(counter(0)), Automaton("b", [[0]], [1])).status == "exact"  # a missing edge rejects
    moore = WordTask(Automaton("ab", [[0, 1], [1, 1]], ["off", "on"]))
    assert (
        verify(moore, Automaton("ab", [[0, 1], [1, 1]], ["off", "ON"])).detail == "the model gives ON and the task on"
    )
    with pytest.raises(InputError, match="no transition on the task's symbol 'b'"):
        verify(moore, Automaton("a", [[0]], ["off"]))
    with pytest.raises(InputError, match="the model's is a word"):
        verify(moore, Automaton("ab", [[0, 0]], [["off", "on"]]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("aa", [[0, 0]], [0]), "twice"),
        (("ab", [[0]], [0]), "for each of 2 symbols"),
        (("ab", [[0, 1]], [0]), "state 0 leads"),
        (("ab", [[0, 0]], [0, 1]), "shape"),
        (("ab", [[0, 0]], [0.5]), "integers or strings"),
        (("ab", [[0, 0]], [2], "dfa"), "0 and 1"),
    ],
)
def test_malformed_tables_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Automaton(*arguments)


def test_every_word_reads_back_from_its_text():
    space = Words(["a", "a b", "", '"', "ACK(V,0)"])
    for word in words_up_to(space.alphabet, 3):
        assert space.parse(space.format(word)) == word
    assert Words([0, 1]).batch(np.array([[0, 1], [1, 1]])).tolist() == [("0", "1"), ("1", "1")]
    assert Words("ab").batch(("a", "b")).tolist() == [("a", "b")]
    assert Words("ab").batch(["a", "b"]).tolist() == [("a",), ("b",)]
    with pytest.raises(InputError, match="'c' is not in the alphabet"):
        Words("ab").parse("a c")
