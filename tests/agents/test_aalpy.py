import gc
import os
import random
import subprocess
import sys
import threading
from types import SimpleNamespace

import aalpy
import numpy as np
import pytest
from aalpy.learning_algs.deterministic.ObservationTree import MealyNode
from greenlet import greenlet

import teachsim
from helpers import random_automaton
from teachsim.agents.learners.aalpy_learners import _Callbacks
from teachsim.sequences import WordTask

KINDS = ("dfa", "moore", "mealy")


def transcript(task, algorithm, **options):
    record = teachsim.run(task, f"aalpy:algorithm={algorithm}", "first-counterexample", transcript=True, **options)
    return record, [task.input_space.parse(shown["input"]) for shown in record.transcript]


@pytest.mark.parametrize("algorithm", ["l-star", "kv", "l-sharp", "rpni"])
def test_each_algorithm_learns_each_kind_and_pays_for_no_word_twice(algorithm):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        machine = random_automaton(rng, rng.integers(1, 10), rng.integers(1, 4), KINDS[seed % 3])
        record, words = transcript(WordTask(machine), algorithm)
        assert record.outcome == "exact", record.message
        assert record.samples == len(words) == len(set(words))
        if machine.kind == "mealy":
            assert not any(old[: len(word)] == word for place, word in enumerate(words) for old in words[:place])


def test_rpni_is_passive():
    task = WordTask(random_automaton(np.random.default_rng(0), 6, 2, "mealy"))
    assert teachsim.run(task, "aalpy:algorithm=rpni", "iid").outcome == "exact"


@pytest.mark.parametrize(("algorithm", "run"), [("l-star", aalpy.run_Lstar), ("kv", aalpy.run_KV)])
def test_on_a_mealy_machine_the_samples_are_the_queries_that_aalpy_counts_by_itself(algorithm, run, monkeypatch):
    given, find_cex = [], _Callbacks.find_cex
    monkeypatch.setattr(_Callbacks, "find_cex", lambda *args: given.append(find_cex(*args)) or given[-1])
    machine = random_automaton(np.random.default_rng(3), 20, 3, "mealy")
    rows = zip(machine.outputs.tolist(), machine.transitions.tolist(), strict=True)
    setup = {state: dict(zip("abc", zip(*row, strict=True), strict=True)) for state, row in enumerate(rows)}
    samples, replayed = transcript(WordTask(machine), algorithm)[0].samples, iter(given)
    system = aalpy.AutomatonSUL(aalpy.MealyMachine.from_state_setup(setup))
    oracle = SimpleNamespace(find_cex=lambda hypothesis: next(replayed, None), num_queries=0, num_steps=0)
    _, facts = run(list("abc"), system, oracle, "mealy", return_data=True, print_level=0)
    assert (samples, facts["automaton_size"]) == (facts["queries_learning"], machine.minimized().n_states)


def test_l_sharp_pays_for_the_prefixes_of_a_dfas_words_and_kv_does_not():
    task = WordTask(random_automaton(np.random.default_rng(0), 20, 2, "dfa"))
    for algorithm in ("kv", "l-sharp"):
        words = set(transcript(task, algorithm)[1])
        assert ({word[:-1] for word in words} <= words) == (algorithm == "l-sharp")


def test_a_trial_neither_depends_on_global_state_nor_changes_it(monkeypatch):
    task, seen = WordTask(random_automaton(np.random.default_rng(0), 25, 3, "mealy")), set()
    for counter in (0, 5, 1003):
        monkeypatch.setattr(MealyNode, "_id_counter", counter)
        before = random.getstate(), np.random.get_state()[1].tolist()
        seen.add(tuple(transcript(task, "l-sharp")[1]))
        assert (random.getstate(), np.random.get_state()[1].tolist(), MealyNode._id_counter) == (*before, counter)
    assert len(seen) == 1


def test_nothing_is_left_running_by_a_trial_that_is_cut_short():
    threads = threading.active_count()
    record, _ = transcript(WordTask(random_automaton(np.random.default_rng(0), 20, 2, "dfa")), "kv", budget=9)
    assert (record.outcome, record.samples, threading.active_count()) == ("budget", 9, threads)
    gc.collect()
    assert not [found for found in gc.get_objects() if type(found) is greenlet and found.parent and not found.dead]


@pytest.mark.slow
def test_the_queries_do_not_depend_on_the_hashes_of_strings():
    code = (
        "import teachsim\n"
        "for name in ('l-star', 'kv', 'l-sharp', 'rpni'):\n"
        "    for task in ('random-dfa:states=12', 'random-mealy:states=12'):\n"
        "        record = teachsim.run(task, f'aalpy:algorithm={name}', 'first-counterexample', transcript=True)\n"
        "        print(record.transcript)"
    )
    environments = (os.environ | {"PYTHONHASHSEED": seed} for seed in "123")
    assert len({subprocess.check_output([sys.executable, "-c", code], env=env) for env in environments}) == 1


def test_a_missing_extra_and_a_wrong_name_get_one_line(monkeypatch):
    task = WordTask(random_automaton(np.random.default_rng(0), 2, 2, "dfa"))
    with pytest.raises(teachsim.InputError, match="algorithm 'lstar'.*l-star"):
        transcript(task, "lstar")
    monkeypatch.setitem(sys.modules, "aalpy", None)
    with pytest.raises(teachsim.InputError, match=r"^learner 'aalpy': .*pip install \"\.\[aalpy\]\"$"):
        transcript(task, "kv")
