"""Language models that are Python functions. These tests need neither PyTorch nor Transformers."""

import io
import json
import re
import subprocess
import sys

import pytest

import teachsim
from helpers import TINY_LOGIC
from teachsim import InputError, LanguageModel, run, verify
from teachsim.logic.problem import Problem, Rule
from teachsim.models.language.prompts import filled
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask
from teachsim.testing import check_learner

PLUGIN = """
import re, teachsim

def compare(prompts):
    pairs = [map(int, re.findall(r"\\d+", prompt)[-2:]) for prompt in prompts]
    return ["hmm" if (a, b) == (3, 3) else "yes" if a >= b else "no" for a, b in pairs]

@teachsim.register_learner("hosted")
class Hosted(teachsim.LanguageModel):
    def __init__(self):
        super().__init__(compare)
"""


class Hosted:
    """Answers each prompt with a function of it, and notes the calls."""

    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def __call__(self, prompts):
        self.calls.append(prompts)
        return list(map(self.answer, prompts))

    @property
    def prompts(self):
        return [prompt for call in self.calls for prompt in call]


def numbers(prompt):
    return [int(number) for number in re.findall(r"\d+", prompt)[-2:]]


def compare(prompt):
    left, right = numbers(prompt)
    return " Yes.\nBecause." if left >= right else "no"


def recall(prompt):
    """The answer that an example in the context gives to the same question."""
    *examples, question = prompt.split("\n")
    return next((line.removeprefix(question) for line in examples if line.startswith(question)), "no idea")


def recalling(prompts):
    return list(map(recall, prompts))


def reason(prompt):
    rules, facts, query = re.fullmatch(r"Rules: (.*)\. Facts: (.*)\. Does (\w+) follow\? Answer:", prompt).groups()
    parsed = [Rule(tuple(body.split(" and ")), head) for body, head in re.findall(r"If (.*?) then (\w+)", rules)]
    return ("no", "yes")[Problem(tuple(parsed), tuple(facts.split(", ")), query).solve().label]


@pytest.mark.parametrize(
    ("task", "answer", "size"),
    [
        ("comparator:m=3", compare, 64),
        ("adder:m=3", lambda prompt: str(sum(numbers(prompt))), 64),
        ("majority:d=3", lambda prompt: str(int(prompt.count("1") > 1)), 8),
        ("tomita:n=1,max_length=3", lambda prompt: str(int("0" not in prompt)), 15),
        ("finite-logic:predicates=3,rules=1", reason, 240),
    ],
)
def test_a_right_model_is_proved_with_each_prompt_once_and_in_batches(task, answer, size):
    verdict = verify(task, LanguageModel(hosted := Hosted(answer)), count=True)
    assert (verdict.status, verdict.domain_size) == ("exact", size)
    assert len(hosted.prompts) == len(set(hosted.prompts)) == size >= 4 * (len(hosted.calls) - 1)
    assert "one reply to each prompt" in verdict.scope.arithmetic and "none was rechecked" in verdict.scope.arithmetic


def test_a_refutation_shows_the_prompt_of_a_shrunk_input():
    hosted = Hosted(lambda prompt: "no" if numbers(prompt)[0] >= 2048 else compare(prompt))
    verdict = verify("comparator:m=12", LanguageModel(hosted), max_queries=100)
    assert verdict.counterexample == "1" + "0" * 23 and len(hosted.prompts) == len(set(hosted.prompts)) <= 100
    assert "'Is 2048 at least 0? Answer:' the model answers 'no', and the right answer is 'yes'" in verdict.detail


def test_the_strict_comparator_asks_its_own_question():
    verdict = verify("comparator:m=2,strict=true", LanguageModel(Hosted(compare)))
    assert "'Is 0 greater than 0? Answer:'" in verdict.detail


@pytest.mark.parametrize("reply", ["", "nope", "no way", "0", "yes no", None])
def test_an_unreadable_answer_is_an_error_whatever_the_label(reply):
    for pair in ([0, 1], [1, 0]):
        hosted = Hosted(lambda prompt, pair=pair: reply if numbers(prompt) == pair else compare(prompt))
        verdict = verify("comparator:m=2", LanguageModel(hosted), count=True)
        assert (verdict.status, verdict.errors) == ("refuted", 1) and "unreadable" in verdict.detail


@pytest.mark.parametrize("reply", ["8", "-0", "0.5", "0 0", "zero", "\u0660", "0" * 5000])
def test_a_sum_must_be_a_number_that_the_output_can_hold(reply):
    hosted = Hosted(lambda prompt: str(sum(numbers(prompt)) or reply))
    assert "unreadable (an answer is a whole number from 0 to 7)" in verify("adder:m=2", LanguageModel(hosted)).detail


def test_without_a_limit_of_its_own_a_huge_domain_is_not_enumerated():
    assert verify("comparator:m=12", LanguageModel(hosted := Hosted(compare))).status == "undecided"
    assert len(hosted.prompts) == 1000
    record = run("comparator:m=12", LanguageModel(hosted := Hosted(compare), max_queries=50), "random-counterexample")
    assert record.outcome == "undecided" and len(hosted.prompts) == 50


def test_a_template_is_text_and_nothing_else():
    assert filled("{a}{{a}}{newline}%s $b \\n }{", {"a": "{b}", "b": "x"}) == "{b}{a}\n%s $b \\n }{"
    hosted = Hosted(lambda prompt: "T")
    options = {"template": "{left} >= {right} {{{input}}} {left0}?", "answers": ["F", "T"], "instruction": "Be brief."}
    assert "the right answer is 'F'" in verify("comparator:m=1", LanguageModel(hosted, **options)).detail
    assert hosted.prompts[1] == "Be brief.\n0 >= 1 {0 1} 0?"
    for field in ("left.__class__", "left[0]", "left!r", "left:>9", "0", "", "lfet"):
        with pytest.raises(InputError, match="unknown field in the template"):
            verify("comparator:m=1", LanguageModel(hosted, template=f"{{{field}}}"))


def test_a_users_task_can_bring_its_own_text_form():
    class Tally(teachsim.TextForm):
        def fields(self, space, value):
            return {"ones": str(sum(value))}

    task = teachsim.make_task("majority:d=5")
    task.text_form = Tally("{ones} of 5 votes: passed?", ("nay", "aye"))
    hosted = Hosted(lambda prompt: "aye" if int(prompt[0]) > 2 else "nay")
    assert verify(task, LanguageModel(hosted)).status == "exact" and len(hosted.prompts) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "Well?"}, "must show the input"),
        ({"answers": ["a", "a"]}, "two different words"),
        ({"answers": "ab"}, "two different words"),
        ({"learn": "fine-tune"}, "cannot be fine-tuned"),
        ({"learn": "osmosis"}, "unknown way to learn"),
        ({"decoding": "score"}, "cannot be fine-tuned or scored"),
        ({"max_queries": 0}, "max_queries must be"),
        ({"instruction": "x" * 9, "context": 9}, "the instruction fills the whole context"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        verify("comparator:m=1", LanguageModel(recalling, **options))


@pytest.mark.parametrize("result", ["yes!", None, ["yes"], [1, 0, 1, 1], {"a", "b", "c", "d"}])
def test_a_function_must_give_a_text_for_each_prompt(result):
    with pytest.raises(InputError, match="a list with a text for each of its 4 prompts"):
        verify("comparator:m=1", LanguageModel(lambda prompts: result))


@pytest.mark.parametrize(
    ("task", "size"),
    [
        ("comparator:m=2", 16),
        ("adder:m=1", 4),
        ("parity:d=3,k=2", 8),
        (lambda a, b: ("none", "one", "both")[a + b], 4),
        ("addition:base=2,max_length=1", 5),
        ("cycle-navigation:n=3,max_length=1", 4),
        (TINY_LOGIC, teachsim.make_task(TINY_LOGIC).count_inputs()),
    ],
)
@pytest.mark.parametrize("teacher", ["first-counterexample", "random-counterexample:n=3"])
def test_a_model_that_only_recalls_its_context_needs_every_example(task, size, teacher):
    record = run(task, learner := LanguageModel(hosted := Hosted(recall)), teacher)
    assert (record.outcome, record.samples, record.distinct_samples) == ("exact", size, size)
    assert len(hosted.prompts) == len(set(hosted.prompts)) and "text-form" in record.side_information
    assert verify(task, learner).status == "exact"


@pytest.mark.parametrize("stop", ["", "."])
@pytest.mark.parametrize("symbols", [("x", "y"), ("Alert Fatal", "ok"), ("", "two\nlines"), ('"a', 'b"')])
def test_an_output_word_is_read_as_it_is_written(symbols, stop):
    task = WordTask(Automaton("ab", [[0, 0]], [list(symbols)], "mealy"), max_length=2)
    record = run(task, LanguageModel(Hosted(lambda prompt: recall(prompt) + stop)), "first-counterexample", budget=9)
    assert (record.outcome, record.samples) == ("exact", 7)


def test_a_full_stop_that_is_part_of_a_symbol_is_not_dropped():
    task = WordTask(Automaton("ab", [[0, 0]], [["x.", "x"]], "mealy"), max_length=1)
    verdict = verify(task, LanguageModel(Hosted(lambda prompt: "" if "  " in prompt else "x.")), count=True)
    assert (verdict.counterexample, verdict.errors) == ("b", 1)


def test_a_text_form_may_have_its_own_constructor():
    class Prefixed(teachsim.TextForm):
        def __init__(self, prefix):
            super().__init__(prefix + " {input}")

    task = teachsim.make_task("majority:d=3")
    task.text_form = Prefixed("Votes:")
    assert "'Votes: 0 0 0'" in verify(task, LanguageModel(recalling, answers=["nay", "aye"])).detail
    assert task.text_form.answers == ("0", "1")


def test_a_trial_that_went_on_until_the_search_passed_states_no_bound():
    hosted = Hosted(lambda prompt: compare(prompt) if "\n" in prompt else None)
    record = run("comparator:m=12", learner := LanguageModel(hosted, max_queries=10), "random-counterexample")
    assert record.outcome == "undecided" and "bounds no error rate" in record.message
    passed, hosted.calls = set(hosted.prompts), []
    assert "at most 0.46" in verify("comparator:m=12", learner).detail and passed.isdisjoint(hosted.prompts[:5])


def test_an_output_that_is_a_dont_care_is_shown_as_a_right_answer(tmp_path):
    (path := tmp_path / "two.pla").write_text(".i 2\n.o 2\n.type fr\n11 1-\n00 01\n")
    record = run(f"file:path={path},output=all", LanguageModel(recalling), "first-counterexample")
    assert (record.outcome, record.samples) == ("exact", 2)


@pytest.mark.parametrize("teacher", ["iid", "first-counterexample", "adversarial"])
def test_examples_that_outgrow_the_context_end_the_trial(teacher):
    record = run("comparator:m=2", LanguageModel(hosted := Hosted(recall), context=120), teacher)
    assert (record.outcome, record.samples) == ("stalled", 4) and max(map(len, hosted.prompts)) <= 120
    assert "the examples outgrew the context: 4 examples and a question take" in record.message


def test_a_question_that_does_not_fit_is_an_error_and_is_not_sent():
    hosted = Hosted(lambda prompt: str(int("0" not in prompt)))
    verdict = verify("tomita:n=1", LanguageModel(hosted, context=20))
    assert verdict.counterexample == "0 0 0 0" and "takes 22 characters, and the context holds 20" in verdict.detail
    assert max(map(len, hosted.prompts)) <= 20


@pytest.mark.parametrize("task", ["comparator:m=12", "parity-check", "logic:preset=quick"])
def test_counterexamples_on_a_large_domain(task):
    record = run(task, LanguageModel(recalling, max_queries=30), "random-counterexample:n=2", budget=6)
    assert (record.outcome, record.counterexamples) == ("budget", 6)


def test_it_keeps_the_learners_contract():
    check_learner(LanguageModel(recalling))


@pytest.mark.parametrize("task", ["comparator:m=1", "adder:m=1"])
def test_it_has_no_proof_file(task, tmp_path):
    with pytest.warns(UserWarning, match="the language model 'Hosted' has none"):
        verdict = verify(task, LanguageModel(Hosted(compare)), proof=tmp_path / "proof.json")
    with pytest.warns(UserWarning, match="the language model 'recalling'"):
        run(task, LanguageModel(recalling), "first-counterexample", proof=tmp_path / "proof.json")
    assert "no proof file" in verdict.detail and not list(tmp_path.iterdir())


def test_a_plugins_model_in_verify_and_predict(cli, tmp_path, monkeypatch):
    (plugin := tmp_path / "hosted.py").write_text(PLUGIN)
    status, out, _ = cli("verify", "comparator:m=2", "hosted", "--plugin", plugin)
    assert status == 1 and "refuted by the input 1111" in out and "'hmm', which is unreadable" in out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"0001\n1111\n1000\n")))
    assert cli("predict", "hosted", "--task", "comparator:m=2", "--plugin", plugin)[:2] == (0, "0\n?\n1\n")


@pytest.mark.slow
def test_a_plugins_model_in_the_experiment(cli, tmp_path):
    (plugin := tmp_path / "hosted.py").write_text(PLUGIN)
    options = "--model", "hosted", "--task", "comparator:m=2", "--plugin", plugin, "--budget", 4, "--out", tmp_path
    assert cli("experiment", "language-models", *options)[0] == 0
    records = list(map(json.loads, (tmp_path / "records.jsonl").read_text().splitlines()))
    [measured] = [record["metrics"]["first-error"] for record in records if record["metrics"]]
    assert 0.8 < measured["accuracy"] < 1 and all(1 <= n <= 16 for n in measured["random"] + measured["adversarial"])
    masses = {point["error_mass"] for record in records for point in record["checkpoints"] or ()}
    assert len(records) == 3 and masses == {"1/16"}
    assert (tmp_path / "first-errors.png").exists() and (tmp_path / "context.png").exists()


def test_a_missing_extra_gets_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for command in (["verify", "comparator:m=2"], ["run", "--task", "comparator:m=2", "--teacher", "iid", "--learner"]):
        status, _, err = cli(*command, "lm:model=distilbert/distilgpt2")
        assert status == 2 and err.count("\n") == 1 and 'pip install ".[lm]"' in err


def test_no_library_is_imported_with_the_package():
    code = "import sys, teachsim.models.language.naming; assert not {'torch', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
