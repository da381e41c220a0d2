"""A folder of checkpoints holds a few files and a journal, and a rerun on it is the same trial without the training."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from itertools import pairwise

import jax
import numpy as np
import pytest

import teachsim
from helpers import ROOT, TINY_DRAWN_LOGIC, TINY_LOGIC, TINY_REASONER
from teachsim import InputError
from teachsim.agents.neural.tokens import journal
from teachsim.agents.neural.tokens.trainer import Trainer
from teachsim.registry.building import build_learner

pytestmark = pytest.mark.filterwarnings("error:.*trained again")
TASK = teachsim.make_task(TINY_LOGIC)
EXAMPLES = TASK.examples(TASK.sample(48, np.random.default_rng(0), "by-depth"))
BATCH, ROUNDS = 8, 6
VERSION_1 = ROOT / "tests" / "fixtures" / "answers-version-1.sqlite"
NAMED_BY_0_1_0 = "step-00000001-76cce0aca504ea72ef34494d.safetensors"


@pytest.fixture
def steps(monkeypatch):
    """The number of each step that is taken. Put a number in ``stop_at`` to interrupt that step, once."""

    class Steps(list):
        stop_at = None

    taken, step = Steps(), Trainer.step

    def counted(self, state, number, *batch):
        if number == taken.stop_at:
            taken.stop_at = None
            raise KeyboardInterrupt
        taken.append(number)
        return step(self, state, number, *batch)

    monkeypatch.setattr(Trainer, "step", counted)
    return taken


def started(folder):
    learner = build_learner(TINY_REASONER + (f",checkpoints={folder}" if folder else ""), TASK).piece
    learner.start(teachsim.Domain(None, tokens=TASK.tokens), np.random.default_rng(0))
    return learner


def models(folder, examples=EXAMPLES, rounds=ROUNDS):
    """The hypothesis after each round of one step."""
    learner = started(folder)
    for start in range(0, rounds * BATCH, BATCH):
        learner.update(examples[start : start + BATCH])
        yield learner.hypothesis()


def leads(model, asked=EXAMPLES[:4]):
    return model.leads(asked.inputs, asked.traces).tolist()


def lesson(folder, **options):
    return [leads(model) for model in models(folder, **options)]


def kept(folder):
    return sorted(int(path.name.split("-")[1]) for path in folder.glob("*.safetensors"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lesson(folder := tmp_path_factory.mktemp("finished"))
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """It holds a whole lesson."""
    return shutil.copytree(finished, tmp_path / "checkpoints")


@pytest.fixture(scope="module")
def expected():
    return lesson(None)


def test_three_files_stay_and_a_rerun_trains_and_writes_nothing(expected, folder, steps):
    before = contents(folder)
    assert kept(folder) == [4, 5, 6] and len(before) == 4
    assert lesson(folder) == expected and steps == [] and contents(folder) == before
    last = teachsim.load_learner(max(folder.glob("*.safetensors")))
    assert (last.steps_taken, leads(last.hypothesis())) == (ROUNDS, expected[-1])


@pytest.mark.parametrize(
    ("task", "teacher"),
    [
        (TINY_LOGIC, "logic-search:batch=8,distribution=by-depth"),
        (TINY_DRAWN_LOGIC, "small-to-large:start=1,threshold=0,probes=4,batch=8"),
    ],
)
def test_an_interrupted_trial_goes_on_to_the_same_record(task, teacher, tmp_path, steps):
    def record(options=""):
        every = {"schedule": "every:n=16", "checkpoints": [16, 32], "budget": 56, "stop": "budget"}
        fields = teachsim.run(task, TINY_REASONER + options, teacher, **every).to_json()
        return {name: value for name, value in fields.items() if "seconds" not in name and "learner" not in name}

    plain, steps.stop_at = record(), 5
    with pytest.raises(KeyboardInterrupt):
        record(f",checkpoints={tmp_path}")
    steps.clear()
    assert record(f",checkpoints={tmp_path}") == plain and plain["teacher_probes"] > 0
    assert steps == [5, 6] and kept(tmp_path) == [5, 6, 7]


def test_a_new_question_is_answered_by_training_each_missing_step_once(folder, steps):
    def answers(folder):
        """Each model is asked only when the learner is a round ahead of it."""
        return [leads(earlier, EXAMPLES[4:6]) for earlier, _ in pairwise(models(folder))]

    found = answers(folder)
    assert steps == [0, 1, 2] and kept(folder) == [4, 5, 6]
    assert found == answers(None)


def test_the_journal_tells_questions_apart(tmp_path):
    def answers(model):
        prompts = EXAMPLES.inputs[:4]
        written = [model.write(prompts, *draw).tolist() for draw in ((0.0, 0), (3.0, 0), (3.0, 1))]
        return [*written, leads(model), model.leads(prompts, EXAMPLES.traces[4:8]).tolist()]

    ((journalled,), (plain,)) = models(tmp_path, rounds=1), models(None, rounds=1)
    assert answers(journalled) == answers(journalled) == answers(plain)
    assert len({str(answer) for answer in answers(plain)}) == 5


def test_only_a_model_of_the_same_step_is_the_same(folder, steps):
    learner = started(folder)
    first = learner.hypothesis()
    learner.update(EXAMPLES[: BATCH - 1])
    assert learner.hypothesis().same_as(first)
    learner.update(EXAMPLES[BATCH - 1 : BATCH])
    assert not learner.hypothesis().same_as(first) and steps == []


def test_runs_share_a_folder_in_parallel(expected, tmp_path, steps):
    def lessons():
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(lambda given: lesson(tmp_path, examples=given), [EXAMPLES, EXAMPLES, EXAMPLES[::-1]]))

    first = lessons()
    assert first[0] == first[1] == expected != first[2] and kept(tmp_path) == [4, 4, 5, 5, 6, 6]
    steps.clear()
    assert lessons() == first and steps == []


def test_a_copy_that_a_teacher_tries_examples_on_leaves_no_file(tmp_path, steps):
    def tried():
        learner, answers = started(tmp_path), []
        for start in range(0, len(EXAMPLES), BATCH):
            (twin := deepcopy(learner)).update(EXAMPLES[::-1][:BATCH])
            answers.append(leads(twin.hypothesis()))
            learner.update(EXAMPLES[start : start + BATCH])
            learner.hypothesis()
        return answers

    first = tried()
    steps.clear()
    assert tried() == first and steps == [] and kept(tmp_path) == [4, 5, 6]


def test_the_files_of_older_releases_are_used_and_never_deleted(expected, tmp_path, steps):
    (old := started(None)).update(EXAMPLES[:BATCH])
    teachsim.save_learner(old, tmp_path / NAMED_BY_0_1_0)
    before = (tmp_path / NAMED_BY_0_1_0).read_bytes()
    steps.clear()
    assert lesson(tmp_path) == expected and steps == [1, 2, 3, 4, 5]
    assert kept(tmp_path) == [1, 4, 5, 6] and (tmp_path / NAMED_BY_0_1_0).read_bytes() == before


@pytest.mark.parametrize(
    "damaged", [lambda data: data[:-9], lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:]]
)
def test_the_steps_of_a_damaged_file_are_trained_again(damaged, expected, folder, steps):
    last = max(folder.glob("*.safetensors"))
    last.write_bytes(damaged(last.read_bytes()))
    with pytest.warns(UserWarning, match="trained again"):
        assert lesson(folder) == expected
    assert lesson(folder) == expected and steps == [5]


def execute(folder, statement):
    with closing(sqlite3.connect(folder / journal.FILE_NAME, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / journal.FILE_NAME).write_text("not a database, though long enough for a header" * 9),
        lambda folder: execute(folder, "DROP TABLE answers"),
        lambda folder: execute(folder, "UPDATE answers SET answer = substr(answer, 1, length(answer) - 1)"),
    ],
)
def test_the_steps_of_a_damaged_journal_are_trained_again(damage, expected, folder, steps):
    damage(folder)
    with pytest.warns(UserWarning, match="trained again"):
        assert lesson(folder) == expected
    assert lesson(folder) == expected and steps == [0, 1, 2] and kept(folder) == [4, 5, 6]


def test_no_model_mixes_the_journals_answers_with_those_of_other_weights(folder, monkeypatch):
    step = Trainer.step

    def on_another_processor(self, *arguments):
        state, losses = step(self, *arguments)
        return state._replace(params=jax.tree.map(lambda leaf: np.asarray(leaf) * 2, state.params)), losses

    monkeypatch.setattr(Trainer, "step", on_another_processor)
    (model,) = models(folder, rounds=1)
    from_the_journal = leads(model)
    with pytest.raises(InputError, match="other weights"):
        leads(model, EXAMPLES[4:6])
    assert lesson(folder, rounds=1) == lesson(None, rounds=1) != [from_the_journal]


def test_answers_do_not_pile_up_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_MOST_UNWRITTEN_BYTES", 1000)
    own, other = journal.Journal(tmp_path), journal.Journal(tmp_path)
    own.note("short", np.arange(3))
    assert other.recall("short") is None
    own.note("long", np.random.default_rng(0).random(200))
    assert other.recall("short").tolist() == [0, 1, 2]


def test_a_journal_of_version_1_still_answers_and_a_later_one_is_refused(tmp_path, steps):
    shutil.copy(VERSION_1, tmp_path / journal.FILE_NAME)
    np.testing.assert_allclose(
        lesson(tmp_path, rounds=2), [[-2.42, -3.844, -3.844, -3.435], [-2.418, -3.841, -3.841, -3.432]], atol=1e-3
    )
    assert steps == []
    execute(tmp_path, "PRAGMA user_version = 2")
    with pytest.raises(InputError, match="upgrade teachsim"):
        teachsim.run(TASK, f"{TINY_REASONER},checkpoints={tmp_path}", "iid")
