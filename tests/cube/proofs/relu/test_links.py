"""Searches that link pairs of inputs, and draws from the sets that they leave open, against brute force."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from helpers import cube, ripple_network, strings
from teachsim import ReluNetwork, make_task
from teachsim.core.exceptions import Intractable
from teachsim.core.method import NotOffered
from teachsim.cube.functions.diagram import DONT_CARE, Diagram
from teachsim.cube.proofs import open_sets
from teachsim.cube.proofs.open_sets import OpenSets
from teachsim.cube.proofs.relu.branching import Search
from teachsim.cube.proofs.relu.frontier import Frontier
from teachsim.cube.proofs.relu.splits import plan_splits


def paired_case(seed, n_inputs):
    """A network whose weights nearly cancel in pairs, and a target with those pairs that it gets nearly right."""
    rng = np.random.default_rng(seed)
    order, inputs = rng.permutation(n_inputs), cube(n_inputs).astype(np.int64)
    widths = [n_inputs, *rng.integers(1, 7, rng.integers(1, 3)), 1]
    layers = [(rng.integers(-4, 5, shape) * 1.0, rng.integers(-4, 5, shape[1]) * 1.0) for shape in pairwise(widths)]
    first, place = layers[0][0], 0
    while place < n_inputs - 1:
        if sign := rng.choice([-1, -1, 1, 0]):
            first[order[place + 1]] = sign * first[order[place]]
        place += 2 if sign else 1
    scores = ReluNetwork(layers).scores(inputs)
    layers[-1][1][0] -= (middle := rng.choice(scores))
    values = np.where(scores == rng.choice(scores), DONT_CARE, scores >= middle)
    first += rng.normal(size=first.shape) * rng.choice([0, 1e-14, 0.02, 0.3])
    network = ReluNetwork(layers)
    in_order = values[np.argsort(inputs[:, order] @ (1 << np.arange(n_inputs)[::-1]))]
    diagram = Diagram(tuple(order.tolist()), Diagram.from_table(in_order).layers)
    return network, diagram, inputs[values ^ network.predict(inputs) == 1]


@settings(max_examples=80)
@given(st.integers(0, 10**9), st.integers(2, 10), st.sampled_from([1, 7, 10**6]))
def test_a_search_gives_each_error_once_wherever_it_is_paused(seed, n_inputs, pause):
    network, diagram, errors = paired_case(seed, n_inputs)
    search, found = Search(network, diagram), []
    while not search.finished:
        found += strings(search.advance(pause, 50))
    assert len(set(found)) == len(found)
    assert set(strings(errors)) <= set(found)


@pytest.mark.parametrize("seed", range(25))
def test_draws_from_open_sets_meet_every_error_equally_often(seed):
    network, diagram, errors = paired_case(seed, 7 + seed % 3)
    frontier, rng, places = Frontier(network, diagram), np.random.default_rng(0), 1 << np.arange(network.n_inputs)
    while frontier.n_sets:
        drawn = frontier.draw_suspects(30 * frontier.size, rng) @ places
        counts = np.bincount(drawn, minlength=2**network.n_inputs)[errors @ places]
        assert (counts > 0).all()
        assert len(errors) < 2 or chisquare(counts).pvalue > 1e-5
        assert abs(counts.sum() - 30 * len(errors)) <= 5 * (30 * len(errors)) ** 0.5
        if not frontier.deepen():
            return
    assert len(errors) == 0


def test_links_serve_all_equal_prefixes_at_once():
    """Each pair's |left - right| is added and taken away again, which no line shows until the pair is split."""
    m, task = 10, make_task("constant:d=20,value=1")
    gaps = np.kron(np.eye(m), [[1], [-1]])
    network = ReluNetwork([(np.hstack([gaps, -gaps, gaps, -gaps]), np.zeros(4 * m)), (np.repeat([1, -1], 2 * m), 0.5)])
    search = Search(network, task.structure.diagram())
    assert len(search.advance(2 * 3**m, 1)) == 0 and search.finished


def test_only_pairs_that_the_target_allows_are_linked():
    def n_pairs(spec):
        task = make_task(spec)
        layers = ReluNetwork([(np.ones((task.n_inputs, 1)), [0]), ([1], 0)]).floats
        return len(plan_splits(layers, task.structure.diagram()).unlinking)

    assert n_pairs("comparator:m=5") == 5
    assert n_pairs("threshold:weights=2/1,bias=-2") == 0
    assert n_pairs("constant:d=140") == 63


def test_errors_that_are_too_many_to_list_are_drawn_past_enumeration(monkeypatch):
    monkeypatch.setattr(open_sets, "_DRAWS_AT_ONCE", 1 << 16)
    task, rng = make_task("comparator:m=32"), np.random.default_rng(0)
    places = 2.0 ** np.arange(32)[::-1]
    gap = np.append(places, -places)
    late = ReluNetwork([(np.column_stack([gap, -gap]), [0, 0]), ([1, -1], -(2.0**18))])
    drawn = task.errors(late).counterexamples(64, "random", rng)
    assert len(set(strings(drawn))) == 64
    assert chisquare(np.bincount((drawn @ gap // 2**16).astype(int), minlength=4)).pvalue > 0.001
    task = make_task("comparator:m=18")
    with pytest.raises(NotOffered):
        OpenSets(task, task.structure, ReluNetwork(ripple_network(18))).random(8, rng)


def test_drawing_gives_way_where_the_open_sets_hold_only_ties(monkeypatch):
    monkeypatch.setattr(open_sets, "_DRAWS_AT_ONCE", 1 << 12)
    monkeypatch.setattr(open_sets, "_MOST_CLOSE_CALLS", 5000)
    batches, draw = [], Frontier.draw_suspects
    monkeypatch.setattr(Frontier, "draw_suspects", lambda *arguments: batches.append(1) or draw(*arguments))
    task, always_tied = make_task("constant:d=40,value=1"), [(np.full((40, 2), 0.1), [0, 0]), ([0.1, -0.1], 0)]
    with pytest.raises(NotOffered):
        OpenSets(task, task.structure, ReluNetwork(always_tied)).random(1, np.random.default_rng(0))
    assert len(batches) == 2


def test_a_learner_that_offers_halfspaces_too_keeps_their_reach():
    task = make_task("comparator:m=18")
    with pytest.raises(Intractable, match="gets only random ones"):
        task.check_counterexamples("worst", frozenset({"relu"}))
    task.check_counterexamples("worst", frozenset({"relu", "linear"}))
