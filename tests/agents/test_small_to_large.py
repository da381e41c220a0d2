from types import SimpleNamespace

import numpy as np
import pytest

import teachsim
from helpers import TINY_LOGIC, TINY_REASONER
from teachsim import InputError
from teachsim.agents.teachers.small_to_large import SmallToLarge
from teachsim.logic.model import Answerer

TASK = teachsim.make_task("logic:min_predicates=4,max_predicates=5,max_rules=7,words=9,search=32")


class WrongOnSome(Answerer):
    """It is wrong on the first few problems of each batch."""

    def __init__(self, wrong):
        self.wrong, self.vocabulary = wrong, TASK.vocabulary

    def answers(self, prompts):
        return TASK.label(prompts) ^ (np.arange(len(prompts)) < self.wrong)


def rounds(errors, remaining=10**6, **options):
    """What the teacher shows, and the probes that it counts, if the learner errs on so many of each round's 20."""
    teacher = SmallToLarge(**{"start": 3, "threshold": 0.1, "probes": 20, "batch": 300, **options})
    teacher.start(TASK, None)
    probes, rng = [], np.random.default_rng(0)
    view = {"rng": rng, "remaining": remaining, "count_probes": probes.append}
    return [teacher(SimpleNamespace(hypothesis=WrongOnSome(wrong), **view)) for wrong in errors], probes


def predicates(problem):
    return {problem.query, *problem.facts, *(word for rule in problem.rules for word in (*rule.body, rule.head))}


def largest(batch):
    problems = [TASK.problem(row) for row in batch]
    return max(len(predicates(problem)) for problem in problems), max(len(problem.rules) for problem in problems)


def test_the_limits_grow_only_at_the_threshold_and_end_at_the_tasks():
    batches, probes = rounds([20, 3, 2, 3, 0, 0, 20])
    assert list(map(largest, batches)) == [(3, 5), (3, 5), (4, 6), (4, 6), (5, 7), (5, 7), (5, 7)]
    assert all(len(batch) == 300 and TASK.contains(batch).all() for batch in batches)
    assert probes == [20] * 5  # at the task's own size, nothing is left to decide


def test_the_first_problems_use_all_of_the_words():
    (batch,), _ = rounds([20])
    assert set().union(*(predicates(TASK.problem(row)) for row in batch)) == set(TASK.vocabulary.words)


def test_a_start_past_the_task_is_the_task_and_a_batch_fits_the_budget():
    (batch,), probes = rounds([20], remaining=200, start=60)
    assert (len(batch), largest(batch), probes) == (200, (5, 7), [])


def test_a_level_of_depth_begins_at_the_first_size_that_has_it():
    (batch,), _ = rounds([20], start=1, distribution="depth-1")
    assert set(TASK.depths(batch).tolist()) == {1} and largest(batch)[0] > 1


@pytest.mark.slow
@pytest.mark.parametrize("distribution", [*TASK.distributions, *TASK.levels])
def test_every_distribution_can_be_drawn_from_one_predicate_up(distribution):
    batches, _ = rounds([20, 0, 0, 0, 0], start=1, batch=40, distribution=distribution)
    assert all(len(batch) == 40 and TASK.contains(batch).all() for batch in batches)


def test_a_trial_counts_its_probes_apart_from_its_samples():
    class AlwaysNo(teachsim.Learner):
        def start(self, domain, rng):
            pass

        def update(self, examples):
            pass

        def hypothesis(self):
            return lambda inputs: np.zeros(len(inputs), np.int8)

    record = teachsim.run(TASK, AlwaysNo, "small-to-large:start=3,threshold=0,probes=30,batch=10", budget=25)
    assert (record.outcome, record.samples, record.teacher_probes, record.equivalence_queries) == ("budget", 25, 90, 0)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (TASK, "start=0", "start must be a whole number between 1 and 60"),
        (TASK, "threshold=1.5", "threshold must be between 0 and 1"),
        (TASK, "threshold=-0.1", "threshold must be between 0 and 1"),
        (TASK, "probes=0", "probes must be a whole number"),
        (TASK, "batch=0", "batch must be a whole number"),
        (TASK, "distribution=rp-by-dept", "did you mean 'rp-by-depth'"),
        (TINY_LOGIC, "start=1", "it needs the task logic, whose problems can be drawn at any size"),
    ],
)
def test_what_cannot_work_is_refused_up_front(task, options, message):
    with pytest.raises(InputError, match=message):
        teachsim.run(task, TINY_REASONER, f"small-to-large:{options}")
