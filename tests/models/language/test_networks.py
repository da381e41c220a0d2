"""Local language models, against plain calls of Transformers on one prompt at a time."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import teachsim
from helpers import cube
from teachsim import InputError, LanguageModel, PieceError, run, verify
from teachsim.core.task import domain_of
from teachsim.models.language import decoding
from teachsim.models.language.loading import load
from teachsim.models.language.network import Reading
from teachsim.testing import check_learner

pytestmark = pytest.mark.extras
KINDS = ["gpt2", "llama", "t5"]
REAL = "distilbert/distilgpt2"
INSTRUCTION = "Mind the </s> and the <pad>."
TUNING = {"learn": "fine-tune", "layers": 2, "learning_rate": 0.003, "max_steps": 60, "template": "{left}{right}"}


def speaker_of(folder, task, **options):
    return LanguageModel(folder, **options).answering(domain_of(teachsim.make_task(task))).speaker


def plain_log_probability(network, prompt, answer):
    """By the loss that Transformers itself computes."""
    import torch

    def tokens(text):
        return network.tokenizer(text, split_special_tokens=True).input_ids

    if network.is_causal:
        given, labels = tokens(f"{prompt} {answer}\n"), tokens(f" {answer}\n")
        masked = [-100] * (len(given) - len(labels)) + labels
    else:
        given, masked = tokens(prompt), (labels := tokens(answer))
    return -network.model(torch.tensor([given]), labels=torch.tensor([masked])).loss.item() * len(labels)


@pytest.mark.parametrize("kind", KINDS)
def test_scores_choose_what_transformers_finds_likeliest(tiny, kind):
    speaker = speaker_of(tiny[kind], "comparator:m=4", instruction=INSTRUCTION)
    choices = ("1", "12", "21", "7", "77", "123")  # some start others, so their ends are scored
    speaker = replace(speaker, decoding=decoding.Decoding(choices, " ", None))
    questions = [f"{a}+{b}" for a in (1, 22, 333) for b in "xyz?"]
    for question, (reply, lead) in zip(questions[:4], speaker._decide(prompts_of(speaker, questions[:4])), strict=True):
        scores = [plain_log_probability(speaker.network, f"{INSTRUCTION}\n{question}", choice) for choice in choices]
        assert reply.text == choices[np.argmax(scores)]
        assert lead == pytest.approx(max(scores) - sorted(scores)[-2], abs=1e-3)
    assert speaker.replies(questions) == [speaker.alone().replies([question])[0] for question in questions]


def prompts_of(speaker, questions):
    return [speaker.network.prompt_tokens(speaker.context + question) for question in questions]


@pytest.mark.parametrize("kind", KINDS)
def test_greedy_answers_are_those_of_generate(tiny, kind):
    speaker = speaker_of(tiny[kind], "adder:m=4", instruction=INSTRUCTION, max_tokens=6)
    network, questions = speaker.network, [f"{a}+{b}" for a in (1, 22, 333) for b in "xyz?"]
    for prompt, reply in zip(prompts_of(speaker, questions), speaker.replies(questions), strict=True):
        assert not {0, 1} & set(prompt[:-1])  # the instruction's special tokens stayed text
        written = network.model.generate(network.tensor([prompt]), do_sample=False, max_new_tokens=6)[0]
        text = network.tokenizer.decode(written[len(prompt) if network.is_causal else 1 :])
        assert reply.text == text.partition("</s>")[0].partition("\n")[0]
        assert (reply.failure is None) == ("</s>" in text or "\n" in text)


def with_noise_in_batches(monkeypatch, size):
    import torch

    plain = Reading.log_probabilities

    def noisy(self, written, places):
        table = plain(self, written, places)
        noise = torch.rand(table.shape, generator=torch.Generator().manual_seed(0))
        return table + size * noise if self._caches else table

    monkeypatch.setattr(Reading, "log_probabilities", noisy)


def test_a_close_call_is_settled_by_the_prompt_alone(tiny, monkeypatch):
    speaker = speaker_of(tiny["gpt2"], "comparator:m=4", answers=["a", "b"])
    questions = list(map(str, range(100, 200)))
    alone = speaker.alone().replies(questions)
    with_noise_in_batches(monkeypatch, 10.0)
    assert speaker.replies(questions) != alone
    monkeypatch.setattr(decoding, "CLOSE_CALL", 20.0)
    assert speaker.replies(questions) == alone


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("task", ["comparator:m=2", "adder:m=1"])
def test_fine_tuning_reaches_a_true_proof_and_leaves_the_network_alone(tiny, kind, task):
    before = verify(task, LanguageModel(tiny[kind], **TUNING), count=True)
    record = run(task, learner := LanguageModel(tiny[kind], **TUNING), "random-counterexample:n=4", budget=32)
    assert (before.status, record.outcome) == ("refuted", "exact") and "in float32" in record.verdict["detail"]
    target = teachsim.make_task(task)
    inputs = target.as_inputs(cube(target.n_inputs))
    assert (learner.hypothesis().afresh().predict(inputs) == target.label(inputs)).all()
    assert verify(task, LanguageModel(tiny[kind], **TUNING), count=True) == before


@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_a_tuned_model_is_saved_as_a_folder(tiny, kind, tmp_path):
    run("comparator:m=1", learner := LanguageModel(tiny[kind], **TUNING), "first-counterexample")
    learner.save_pretrained(tmp_path)
    verdicts = [verify("comparator:m=1", LanguageModel(folder, **TUNING)).status for folder in (tmp_path, tiny[kind])]
    assert verdicts == ["exact", "refuted"]
    with pytest.raises(InputError, match="is in use"):
        learner.save_pretrained(tmp_path)


def test_a_proof_is_spot_checked_past_the_kept_answers(tiny, monkeypatch):
    run("comparator:m=2", learner := LanguageModel(tiny["gpt2"], **TUNING), "random-counterexample:n=4")
    assert "16 were confirmed" in verify("comparator:m=2", learner).scope.arithmetic
    plain = decoding.NetworkSpeaker.alone
    monkeypatch.setattr(decoding.NetworkSpeaker, "alone", lambda self: replace(plain(self), weights={}))
    monkeypatch.setattr(decoding, "CLOSE_CALL", 0)
    with pytest.raises(PieceError, match="wrong when it was asked alone"):
        verify("comparator:m=2", learner)


@pytest.mark.parametrize("options", [{"template": "{input}"}, {**TUNING, "template": None, "max_steps": 3}])
def test_the_learners_contract(tiny, options):
    check_learner(LanguageModel(tiny["gpt2"], **options), task="comparator:m=2", teacher="iid", budget=3)


@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_examples_outgrow_the_models_own_context(tiny, kind):
    record = run("comparator:m=2", f"lm:model={tiny[kind]}", "first-counterexample")
    assert (record.outcome, record.samples) == ("stalled", 8) and "holds 256" in record.message


def test_too_many_outputs_are_not_scored(tiny):
    with pytest.raises(InputError, match="at most 1,024 outputs can be scored"):
        verify("adder:m=10", f"lm:model={tiny['gpt2']},decoding=score")


def test_a_sweep_in_two_jobs_gives_the_counts_of_single_trials(tiny, tmp_path):
    learner = f"lm:model={tiny['gpt2']},learn=fine-tune,layers=2,learning_rate=0.003,template={{left}}{{right}}"
    pieces = ["comparator:m=2", learner, "random-counterexample"]
    teachsim.sweep(tmp_path, tasks=pieces[:1], learners=pieces[1:2], teachers=pieces[2:], seeds=3, jobs=2)
    frame = teachsim.load(tmp_path)
    records = [run(*pieces, seed=seed) for seed in range(3)]
    assert list(frame.sort_values("seed")["samples"]) == [record.samples for record in records]
    assert set(frame["outcome"]) == {"exact"}


def test_a_sweep_runs_again_once_the_models_folder_has_changed(tiny, tmp_path):
    folder = shutil.copytree(tiny["gpt2"], tmp_path / "model")
    grid = {"tasks": "comparator:m=1", "learners": f"lm:model={folder}", "teachers": "iid", "budget": 0, "jobs": 1}
    assert [teachsim.sweep(tmp_path / "store", **grid).ran for _ in range(2)] == [1, 0]
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    assert teachsim.sweep(tmp_path / "store", **grid).ran == 1


def test_a_module_is_not_probed_past_a_limit_on_queries():
    import torch

    module, seen = torch.nn.Linear(24, 1), set()
    module.register_forward_pre_hook(lambda _, given: seen.update(map(tuple, given[0].tolist())))
    verify("comparator:m=12", module, outputs="logits", max_queries=10)
    assert 0 < len(seen) <= 10


def test_a_real_model_is_refuted(cli):
    status, out, _ = cli("verify", "comparator:m=12", f"lm:model={REAL}", "--max-queries", 100)
    assert status == 1 and "to the prompt 'Is " in out


def test_the_shortcuts_of_a_real_model_round_far_less_than_a_close_call():
    speaker = speaker_of(REAL, "comparator:m=4", instruction="Is 3 at least 5? Answer: no{newline}" * 10)
    prompts = prompts_of(speaker, [f"Is {a} at least 7? Answer:" for a in range(6)])
    assert speaker._prefix is not None and speaker.network is load(REAL, "cpu")
    together = speaker._reading(prompts).log_probabilities([()] * len(prompts), 1)
    for row, prompt in zip(together, prompts, strict=True):
        alone = speaker.alone()._reading([prompt]).log_probabilities([()], 1)[0]
        assert (row - alone).abs().max() < decoding.CLOSE_CALL / 10
