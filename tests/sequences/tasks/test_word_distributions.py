"""Each distribution of words against its exact law."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import words_up_to
from teachsim import InputError, Intractable, make_task
from teachsim.sequences import Automaton, WordTask

DRAWS = 4000
ODD_LENGTH_FROM_A = Automaton("ab", [[1, 3], [2, 2], [1, 1], [3, 3]], [0, 1, 0, 0])
ENDS_WITH_AA = Automaton("ab", [[1, 0], [2, 0], [2, 0]], [0, 0, 1])


def assert_law(drawn, weights):
    counts, total = Counter(drawn), sum(weights.values())
    assert set(counts) == {key for key, weight in weights.items() if weight}
    expected = [weights[key] / total * len(drawn) for key in counts]
    assert chisquare(list(counts.values()), expected).pvalue > 1e-4


@pytest.mark.parametrize("domain", [None, ODD_LENGTH_FROM_A], ids=["all", "regular"])
@pytest.mark.parametrize(
    ("name", "of_length"),
    [
        ("uniform", None),
        ("geometric:mean=3", lambda length: 0.75**length),
        ("lengths", lambda length: 1),
        ("lengths:min=2,max=4", lambda length: 2 <= length <= 4),
        ("length-3-4", lambda length: 3 <= length <= 4),
        ("balanced:min=1", lambda length: length >= 1),
    ],
)
def test_a_finite_domain(domain, name, of_length):
    task = WordTask(ENDS_WITH_AA, max_length=5, domain=domain)
    words = [word for word in words_up_to("ab", 5) if domain is None or (len(word) % 2 and word[0] == "a")]
    cell = {word: (len(word), name.startswith("balanced") and word[-2:] == ("a", "a")) for word in words}
    sizes = Counter(cell.values())
    cells_of_length = Counter(length for length, _ in sizes)
    weights = {
        word: of_length(len(word)) / cells_of_length[len(word)] / sizes[cell[word]] if of_length else 1
        for word in words
    }
    assert_law(task.sample(DRAWS, np.random.default_rng(0), name), weights)


@pytest.mark.parametrize(("domain", "step"), [(None, 1), (ODD_LENGTH_FROM_A, 2)], ids=["all", "regular"])
def test_the_default_on_all_lengths_is_geometric_with_mean_ten(domain, step):
    words = WordTask(ENDS_WITH_AA, domain=domain).sample(DRAWS, np.random.default_rng(0))
    ratio = (10 / 11) ** step
    weights = {place: (1 - ratio) * ratio**place for place in range(15)} | {15: ratio**15}
    assert_law([min(len(word) // step, 15) for word in words], weights)


@pytest.mark.parametrize(
    ("name", "depths"),
    [("uniform", {1: 1, 2: 6, 3: 36}), ("mixture", {1: 1, 2: 1, 3: 1}), ("hardest", {3: 1}), ("depth-2", {2: 1})],
)
def test_the_depths_of_composition(name, depths):
    task = make_task("composition:n=3,k=3")
    words = task.sample(1000, np.random.default_rng(0), name)
    assert task.levels == ("depth-1", "depth-2", "depth-3") and task.contains(words).all()
    assert len({word[:2] for word in words}) == 18
    if len(depths) > 1:
        assert_law([len(word) - 1 for word in words], depths)
    assert {len(word) - 1 for word in words} == set(depths)


def test_levels_cover_each_length_once():
    assert make_task("tomita:max_length=6").levels == ("length-0-1", "length-2", "length-3-4", "length-5-6")
    assert make_task("tomita:max_length=0").levels == ("length-0",)
    assert make_task("tomita").levels[-1] == "length-33-64"
    assert "length-2" not in WordTask(ENDS_WITH_AA, domain=ODD_LENGTH_FROM_A).levels


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("uniform", "cannot be drawn uniformly"),
        ("geometric:mean=0", "mean"),
        ("lengths:min=5,max=4", "max must be"),
        ("lengths:max=1e9", "100,000"),
        ("lengths:min=100000,max=100000", "symbols in a batch"),
        ("balanced:min=90000", "past the limit"),
    ],
)
def test_a_refusal_names_its_cause(name, cause):
    with pytest.raises((InputError, Intractable), match=cause):
        make_task("tomita").sample(1000 if name.startswith("lengths") else 1, np.random.default_rng(0), name)
