"""The learners with membership and equivalence queries, against truth tables made here."""

import itertools
import json
import re

import numpy as np
import pytest

from helpers import cube, shared
from teachsim import CubeTask, InputError, make_task, run, verify
from teachsim.agents.learners.cdnf import cdnf_bound
from teachsim.agents.learners.horn import horn_bound
from teachsim.agents.learners.monotone_dnf import monotone_dnf_bound
from teachsim.agents.learners.obdd import obdd_bound

FIRST = "first-counterexample"
TEACHERS = [FIRST, "random-counterexample", "random-counterexample:n=4"]
LEARNERS = ["monotone-dnf", "horn", "cdnf", "obdd"]
SEEDS = [range(200), pytest.param(range(200, 2000), marks=pytest.mark.slow)]


def task_of(table, cares=None, **options):
    n = len(table).bit_length() - 1
    places = 1 << np.arange(n)[::-1]
    domain = None if cares is None else lambda x: cares[x @ places]
    return CubeTask(lambda x: table[x @ places], n, domain=domain, **options)


def table_of(model):
    """What a record's hypothesis says, read without the package."""
    columns = dict(zip(model["inputs"], cube(len(model["inputs"])).T.astype(bool), strict=True))
    values = [np.zeros(2 ** len(columns), bool), np.ones(2 ** len(columns), bool)]
    if "formula" in model:
        python = re.sub(r"\b[01]\b", r"values[\g<0>]", model["formula"]).replace("!", "~")
        return eval(python, {"values": values, **columns})
    for name, low, high in model["diagram"]:
        values.append(np.where(columns[name], values[high], values[low]))
    return values[-1]


def learn(table, learner, seed, bound, **options):
    teacher = TEACHERS[seed % 3]
    record = run(task_of(table, **options), learner, teacher, seed=seed)
    assert record.outcome == "exact", (seed, record.message)
    assert np.array_equal(table_of(record.hypothesis), table), seed
    assert record.equivalence_queries <= bound.equivalence_queries, seed
    assert record.membership_queries <= bound.membership_queries, seed
    assert record.distinct_samples == record.samples or ":n=" in teacher, seed
    return record


def some_inputs(n, at_most, rng):
    return rng.permutation(n)[: rng.integers(1, at_most + 1)]


def is_monotone(table):
    return all(table[x] <= table[x | y] for x in range(len(table)) for y in range(len(table)))


def is_horn(positives, negatives):
    """No negative is the intersection of the positives above it."""
    return not any(
        (above := [x for x in positives if x & y == y]) and np.bitwise_and.reduce(above) == y for y in negatives
    )


def all_tables(n):
    return cube(2**n).astype(bool)


def diagram_size(table, order):
    """The different subfunctions that depend on their first input, and the constants that occur."""
    ordered = table.reshape([2] * len(order)).transpose(order)
    halves = (ordered.reshape(2**level, 2, -1) for level in range(len(order)))
    return sum(len({f.tobytes() for f in level if (f[0] != f[1]).any()}) for level in halves) + len(set(table))


def random_tree(inputs, depth, rng):
    """Its table, and its numbers of negative and positive leaves."""
    if depth == 0 or rng.random() < 0.1:
        label = rng.integers(2)
        return np.full(len(inputs), bool(label)), np.eye(2, dtype=int)[label]
    (low, left), (high, right) = (random_tree(inputs, depth - 1, rng) for _ in range(2))
    return np.where(inputs[:, rng.integers(inputs.shape[1])], high, low), left + right


def test_the_bounds_have_their_stated_constants():
    assert monotone_dnf_bound(10, terms=3) == (4, 30)
    assert horn_bound(10, rules=3) == (67, 99)
    assert cdnf_bound(10, terms=3, clauses=2) == (9, 330)
    assert obdd_bound(10, nodes=5) == obdd_bound(16, nodes=5) == (5, 190)


def test_monotone_dnf_learns_all_168_monotone_functions_of_4_inputs():
    tables = all_tables(4)
    for x, bit in itertools.product(range(16), (1, 2, 4, 8)):
        tables = tables[tables[:, x] <= tables[:, x | bit]]
    assert len(tables) == 168
    for seed, table in enumerate(tables):
        terms = sum(table[x] and not any(table[y] for y in range(x) if y & x == y) for x in range(16))
        record = learn(table, "monotone-dnf", seed, monotone_dnf_bound(4, terms))
        assert record.equivalence_queries == terms + 1 or seed % 3 == 2


@pytest.mark.parametrize("seeds", SEEDS)
def test_monotone_dnf_keeps_its_bound(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n, terms = rng.integers(1, 10, 2).tolist()
        table = np.any([cube(n)[:, some_inputs(n, 5, rng)].all(axis=1) for _ in range(terms)], axis=0)
        learn(table, "monotone-dnf", seed, monotone_dnf_bound(n, terms))


@pytest.mark.parametrize("seeds", SEEDS)
def test_horn_keeps_its_bound(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n, rules = rng.integers(1, 9, 2).tolist()
        inputs, table = cube(n).astype(bool), np.ones(2**n, bool)
        for _ in range(rules):
            head, *body = some_inputs(n, 4, rng)
            table &= ~inputs[:, body].all(axis=1) | (inputs[:, head] ^ (rng.random() < 0.2))
        learn(table, "horn", seed, horn_bound(n, rules))


@pytest.mark.parametrize("seeds", SEEDS)
def test_cdnf_keeps_its_bound(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n = int(rng.integers(1, 10))
        table, (clauses, terms) = random_tree(cube(n), rng.integers(1, 5), rng)
        learn(table, "cdnf", seed, cdnf_bound(n, terms, clauses))


@pytest.mark.parametrize("seeds", SEEDS)
def test_obdd_keeps_its_bound_in_any_order(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n = int(rng.integers(1, 10))
        is_random = n < 7 and seed % 2
        table = rng.random(2**n) < rng.random() if is_random else random_tree(cube(n), rng.integers(1, 5), rng)[0]
        hinted, own = rng.permutation(n).tolist(), rng.permutation(n).tolist()
        learner, order = ("obdd", hinted) if seed % 5 else ("obdd:order=" + "/".join(map(str, own)), own)
        record = learn(table, learner, seed, obdd_bound(n, diagram_size(table, order)), order=hinted)
        assert record.side_information == ({"order": hinted} if seed % 5 else {})


def tables_of_any_class():
    rng = np.random.default_rng(0)
    return [*all_tables(3), *(rng.random(2**6) < rng.random() for _ in range(40))]


def certificate(record, table):
    assert record.outcome == "unrealizable"
    points = [int(example["input"], 2) for example in record.certificate]
    assert [example["label"] for example in record.certificate] == table[points].tolist()
    return points


def test_monotone_dnf_refutes_just_the_functions_that_are_not_monotone():
    for seed, table in enumerate(tables_of_any_class()):
        record = run(task_of(table), "monotone-dnf", TEACHERS[seed % 3], seed=seed)
        if is_monotone(table):
            assert record.outcome == "exact"
        else:
            below, above = certificate(record, table)
            assert table[below] and not table[above] and below & above == below


def test_horn_refutes_just_the_functions_that_are_not_horn_with_no_example_to_spare():
    for seed, table in enumerate(tables_of_any_class()):
        record = run(task_of(table), "horn", TEACHERS[seed % 3], seed=seed)
        if is_horn(np.flatnonzero(table), np.flatnonzero(~table)):
            assert record.outcome == "exact"
        else:
            *positives, negative = certificate(record, table)
            assert table[positives].all() and not table[negative] and not is_horn(positives, [negative])
            assert all(is_horn(fewer, [negative]) for fewer in itertools.combinations(positives, len(positives) - 1))


@pytest.mark.parametrize("learner", LEARNERS)
def test_dont_cares_never_lead_to_a_false_outcome(learner):
    allowed = {"monotone-dnf": ["unrealizable"], "horn": ["unrealizable", "stalled"]}.get(learner, [])
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table, cares = random_tree(cube(5), 3, rng)[0], rng.random(32) < 0.7
        record = run(task_of(table, cares), learner, TEACHERS[seed % 3], seed=seed)
        assert record.outcome in ["exact", *allowed]
        if record.outcome == "exact":
            assert np.array_equal(table_of(record.hypothesis)[cares], table[cares])
        elif record.outcome == "unrealizable":
            assert cares[certificate(record, table)].all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_whole_batch_is_used(learner):
    record = run("formula:text=(a & b) | (a & c & b) | (d & !d)", learner, lambda view: cube(4))
    assert (record.outcome, record.equivalence_queries) == ("exact", 2)
    assert record.membership_queries == (learner == "obdd")  # it starts by asking about one input


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_budget_ends_truly(learner):
    task = "formula:text=a & b & c"
    needed = run(task, learner, FIRST).samples
    outcomes = [run(task, learner, FIRST, budget=budget).outcome for budget in range(needed + 1)]
    assert outcomes == ["budget"] * needed + ["exact"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_formulas_are_in_the_users_names_and_read_back(learner):
    task = task_of(np.arange(8) >= 6, input_names=["wet road", "and", "rain"])
    text = run(task, learner, FIRST).hypothesis["formula"]
    assert '"wet road"' in text and '"and"' in text
    assert verify('formula:text="wet road" & "and"', f"formula:text={text}").status == "exact"


def test_obdd_learns_the_wide_comparator_in_few_queries():
    record = run("comparator:m=64", "obdd", FIRST)
    assert (record.outcome, record.proof) == ("exact", "decision-diagram")
    assert record.equivalence_queries + record.membership_queries <= 1467 * 2 / 3
    assert len(json.loads(json.dumps(record.hypothesis))["diagram"]) == 3 * 64 - 1


def test_a_diagram_too_large_to_spell_is_listed():
    table = cube(11).sum(axis=1) % 2 == 1
    assert len(learn(table, "obdd", 0, obdd_bound(11, 23)).hypothesis["diagram"]) == 21


def test_obdd_takes_its_order_by_name():
    record = run("formula:text=a & b & c", "obdd:order=c/0/b", FIRST)
    assert (record.hypothesis["formula"], record.side_information) == ("c & a & b", {})


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("a/b", "lacks 'rain'"),
        ("a/b/0", "'a' twice"),
        ("a/b/rian", "'rain'"),
        ("0/1/3", "0 to 2"),
        ("0/1/-1", "0 to 2"),
    ],
)
def test_a_bad_order_is_refused(order, cause):
    with pytest.raises(InputError, match=cause):
        run("formula:text=a & b & rain", f"obdd:order={order}", FIRST)


@pytest.mark.slow
def test_horn_learns_100_rules_over_50_variables():
    record, bound = run("horn:d=50,rules=100", "horn", FIRST), horn_bound(50, 100)
    assert record.outcome == "exact"
    assert record.equivalence_queries <= bound.equivalence_queries
    assert record.membership_queries <= bound.membership_queries


def outputs(path):
    return [f"file:path={path},output={k}" for k in range(make_task(path).describe()["outputs"])]


@pytest.mark.parametrize("folder", ["pla", "truth", "aiger"])
def test_obdd_learns_every_output_of_every_public_file(folder):
    tasks = [task for path in sorted(shared(folder).iterdir()) for task in outputs(path)]
    assert tasks and [task for task in tasks if run(task, "obdd", FIRST).outcome != "exact"] == []


@pytest.mark.parametrize("learner", ["cdnf", "obdd"])
@pytest.mark.parametrize("name", ["inc", "dekoder", "mytest"])
def test_public_files_with_dont_cares_are_learned(name, learner):
    for task in outputs(shared(f"pla/{name}.pla")):
        assert run(task, learner, FIRST).outcome == "exact", task
