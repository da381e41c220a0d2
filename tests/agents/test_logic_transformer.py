import json
import os
import subprocess
import sys
from dataclasses import replace

import gymnasium
import jax
import numpy as np
import pytest
from scipy.special import log_softmax

import teachsim
import teachsim.envs
from helpers import ROOT, TINY_LOGIC, TINY_REASONER
from teachsim import InputError
from teachsim.agents.neural.tokens import learner as learner_module
from teachsim.agents.neural.tokens.batches import bucket
from teachsim.agents.neural.tokens.settings import PRESETS
from teachsim.agents.neural.tokens.trainer import Trainer, token_losses
from teachsim.agents.neural.transformer_model import cpu_attention
from teachsim.registry.building import build_learner
from teachsim.testing import check_learner

TASK = teachsim.make_task(TINY_LOGIC)
EXAMPLES = TASK.examples(TASK.sample(32, np.random.default_rng(0), "by-depth"))
VERSION_1 = ROOT / "tests" / "fixtures" / "logic-transformer-version-1.safetensors"


def started(options="", spec=TINY_REASONER, task=TASK):
    learner = build_learner(spec + options, task).piece
    learner.start(teachsim.Domain(None, tokens=task.tokens), np.random.default_rng(0))
    return learner


def weights(learner):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(learner.hypothesis().params)])


def trained(*batches, options=""):
    learner = started(options)
    for batch in batches:
        learner.update(batch)
    return learner


@pytest.mark.parametrize("mode", ["trace", "direct"])
def test_it_becomes_exact_and_decoding_every_problem_confirms_that(mode, cli, tmp_path):
    learner, path = f"{TINY_REASONER},mode={mode},problems=6000,warmup_steps=10,learning_rate=0.02", tmp_path / "saved"
    status, printed, _ = cli(
        "run", "--task", TINY_LOGIC, "--learner", learner, "--teacher", "iid", "--json", "--save", path
    )
    record = json.loads(printed)
    assert (status, record["outcome"], record["proof"]) == (0, "exact", "enumeration")
    assert record["last_inexact_at"] < record["samples"] == record["draws"] <= record["budget"] == 6000
    (rows,) = TASK.all_inputs()
    for row, output in zip(rows, teachsim.load_learner(path).hypothesis().write(rows), strict=True):
        answer = "Answer: yes" if TASK.problem(row).solve().label else "Answer: no"
        assert (text := TASK.format_input(output)).endswith(answer) and (text == answer) == (mode == "direct")
    assert cli("verify", TINY_LOGIC, path)[0] == 0


def test_the_loss_is_on_the_tokens_after_the_question_mark(monkeypatch):
    params, given = started().state.params, []
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", lambda self, state, number, *batch: (state, given.append(batch)))
        trained(EXAMPLES)
    tokens, predicted = (array[:3] for array in given[0])
    logits, loss = jax.jit(lambda p: (p(tokens), token_losses(p, tokens, predicted, cpu_attention, "float32").sum()))(
        params
    )
    chances, mark = log_softmax(np.asarray(logits), axis=2), TASK.tokens.index("?")
    places = [
        (row, at) for row in range(3) for at in range(tokens[row].tolist().index(mark), (tokens[row] > 0).sum() - 1)
    ]
    assert float(loss) == pytest.approx(-sum(chances[row, at, tokens[row, at + 1]] for row, at in places), rel=1e-5)
    assert not np.allclose(weights(trained(EXAMPLES)), weights(trained(EXAMPLES, options=",loss=all")))


def test_how_the_problems_arrive_makes_no_difference():
    whole, parts = trained(EXAMPLES), trained(EXAMPLES[:3], EXAMPLES[3:20], EXAMPLES[20:])
    assert whole.steps_taken == 4 and weights(whole).tolist() == weights(parts).tolist()


def test_a_saved_learner_trains_on_as_the_original(tmp_path):
    teachsim.save_learner(trained(EXAMPLES[:13]), tmp_path / "saved")  # 5 problems wait for a full batch
    loaded = teachsim.load_learner(tmp_path / "saved")
    loaded.update(EXAMPLES[13:])
    assert weights(loaded).tolist() == weights(trained(EXAMPLES)).tolist()


def test_a_learner_saved_in_version_1_still_opens():
    learner = teachsim.load_learner(VERSION_1)
    assert teachsim.verify(TASK, learner).status == "exact"
    steps = learner.steps_taken
    learner.update(EXAMPLES)
    assert learner.steps_taken == steps + 4


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    expected, steps, step = weights(trained(EXAMPLES)).tolist(), [], Trainer.step
    monkeypatch.setattr(learner_module, "CHECKPOINT_STEPS", 2)

    def counted(self, state, number, *batch):
        steps.append(number)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return step(self, state, number, *batch)

    monkeypatch.setattr(Trainer, "step", counted)
    options = f",checkpoints={tmp_path}"
    with pytest.raises(KeyboardInterrupt):
        trained(EXAMPLES, options=options)
    assert weights(trained(EXAMPLES, options=options)).tolist() == expected and steps[4:] == [2, 3]
    assert weights(trained(EXAMPLES[::-1], options=options)).tolist() != expected  # other problems, other files
    assert weights(trained(EXAMPLES, options=options + ",loss=all")).tolist() != expected
    other_traces = replace(EXAMPLES, traces=EXAMPLES.traces[::-1])
    assert weights(trained(other_traces, options=options)).tolist() != expected
    for path in tmp_path.glob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:-9])
    with pytest.warns(UserWarning, match="trained again"):
        assert weights(trained(EXAMPLES, options=options)).tolist() == expected


def test_examples_with_more_words_than_the_models_are_refused():
    wider = teachsim.make_task("finite-logic:predicates=3,rules=1")
    with pytest.raises(InputError, match="more words than the model's 2"):
        started().update(wider.examples(["Rules: Facts: red . Query: green ?"]))


@pytest.mark.slow
def test_two_devices_train_as_one_does(tmp_path):
    code = f"""
import jax, numpy, teachsim
from teachsim.registry.building import build_learner
task = teachsim.make_task({TINY_LOGIC!r})
learner = build_learner({TINY_REASONER!r}, task).piece
learner.start(teachsim.Domain(None, tokens=task.tokens), numpy.random.default_rng(0))
learner.update(task.examples(task.sample(32, numpy.random.default_rng(0), "by-depth")))
assert len(learner.state.params.embedding.sharding.device_set) == 2
teachsim.save_learner(learner, {str(tmp_path / "saved")!r})
suits_the_kernel = build_learner("transformer", task).piece
suits_the_kernel.start(teachsim.Domain(None, tokens=task.tokens), numpy.random.default_rng(0))
assert not suits_the_kernel.trainer._uses_kernel
"""
    subprocess.run([sys.executable, "-c", code], env={**os.environ, "JAX_NUM_CPU_DEVICES": "2"}, check=True)
    start, one, two = map(weights, (started(), trained(EXAMPLES), teachsim.load_learner(tmp_path / "saved")))
    assert np.abs(one - two).max() < 0.01 * np.abs(one - start).max()


def test_a_users_teacher_and_the_curriculum_environment_work_on_it():
    record = teachsim.run(TASK, TINY_REASONER, lambda view: ["Rules: Facts: red . Query: red ?"] * 8, budget=16)
    assert (record.outcome, record.samples) == ("budget", 16)
    env = gymnasium.make("teachsim/Curriculum-v0", task=TINY_LOGIC, learner=TINY_REASONER, batch=8, budget=16)
    observation, _ = env.reset(seed=0)
    assert observation.shape == (len(TASK.levels) + 1,)
    assert [env.step(action)[1:4] for action in (0, 1)] == [(-8, False, False), (-8, False, True)]


@pytest.mark.parametrize(
    ("task", "learner", "teacher", "message"),
    [
        ("comparator:m=2", "logic-transformer", "iid", "logic"),
        ("comparator:m=2", "max-margin", "logic-search", "logic"),
        (TINY_LOGIC, "max-margin", "iid", "cube"),
        (TINY_LOGIC, "transformer:preset=cpus", "iid", "cpu"),
        (TINY_LOGIC, "transformer:heads=5", "iid", "multiple of"),
        (TINY_LOGIC, "transformer:checkpoints=/dev/null/x", "iid", "cannot be kept"),
        (TINY_LOGIC, "transformer", "logic-search:found=0.9,replay=0.2", "sum at most 1"),
    ],
)
def test_what_cannot_work_is_refused_up_front(task, learner, teacher, message):
    with pytest.raises(InputError, match=message):
        teachsim.run(task, learner, teacher)


def test_buckets_are_few_and_waste_little():
    assert all(size <= bucket(size) <= max(32, size + 15, size * 1.25) for size in range(1, 4000))
    assert len({bucket(size) for size in range(1, 1025)}) < 20


def test_the_paper_preset_is_appendix_c():
    paper = PRESETS["paper"]
    assert (paper.depth, paper.width, paper.heads, paper.mlp_width, paper.batch_size) == (10, 1024, 8, 1024, 256)
    assert (paper.optimizer, paper.lookback, paper.key_norm) == ("adamw", 0, False)
    assert [paper.rate_at(step) for step in (0, 2000, 10**9)] == pytest.approx([1e-5, 1e-4, 1e-5])


@pytest.mark.slow
def test_the_paper_preset_builds_and_takes_a_step():
    task = teachsim.make_task("logic")
    learner = started(spec="transformer:preset=paper", task=task)
    before, rows = weights(learner), task.sample(20_000, np.random.default_rng(0), "rp")
    short = (examples := task.examples(rows)).inputs[(rows > 0).sum(axis=1) + (examples.traces > 0).sum(axis=1) <= 33]
    learner.update(task.examples(short[:256]))  # a whole batch, of short problems to spare the CPU
    assert learner.steps_taken == 1 and 63_000_000 < len(before) < 64_000_000
    assert np.median(np.abs(weights(learner) - before)) == pytest.approx(1e-5, rel=0.1)  # Adam's first step


@pytest.mark.slow
def test_bfloat16_trains_nearly_as_float32_does():
    start, full, half = map(weights, (started(), trained(EXAMPLES), trained(EXAMPLES, options=",dtype=bfloat16")))
    assert half.dtype == np.float32 and 0.9 < np.corrcoef(full - start, half - start)[0, 1] < 1


@pytest.mark.slow
def test_sweeps_and_plots_work_on_it(cli, tmp_path):
    learner = f"{TINY_REASONER},problems=6000,warmup_steps=10,learning_rate=0.02"
    teachers = ["iid", "logic-search:batch=200", "easy-to-hard"]
    teachsim.sweep(tasks=[TINY_LOGIC], learners=[learner], teachers=teachers, seeds=1, out=tmp_path)
    assert teachsim.load(tmp_path)["outcome"].tolist() == ["exact"] * 3
    assert cli("plot", tmp_path)[0] == cli("report", tmp_path)[0] == 0 and list(tmp_path.rglob("*.png"))
    check_learner(TINY_REASONER, task=TINY_LOGIC, budget=24)
