"""What a page holds, against brute force and against the same trial without a replay."""

import base64
import io
import itertools
import re

import numpy as np
import pytest
from PIL import Image

import teachsim
from helpers import cube, exact_labels
from teachsim import CubeTask, InputError, Linear
from teachsim.replays import page as page_module
from teachsim.replays import survey

slow = pytest.mark.slow


def counts(record):
    return record.to_json() | {"seconds": 0}


def decoded(url):
    return base64.b64decode(url.partition(",")[2])


@pytest.mark.parametrize(
    ("task", "learner", "teacher", "options"),
    [
        ("comparator:m=3", "max-margin", "random-counterexample:n=2", {}),
        ("comparator:m=2", "perceptron", "iid", {"schedule": "every:n=100", "checkpoints": [5]}),
        ("conjunction:d=18,k=18", "elimination", "iid", {}),
        ("conjunction:d=18,k=18", "elimination", "iid", {"budget": 20_000}),
        ("adder:m=2", "max-margin", "random-counterexample", {}),
        ("tomita:n=1", "l-star", "random-counterexample", {}),
        pytest.param("addition:base=3", "l-sharp", "first-counterexample", {}, marks=slow),
        pytest.param("comparator:m=10", "mlp", "random-counterexample", {"budget": 40}, marks=slow),
        pytest.param("tomita:n=4", "discrete-rnn", "first-counterexample", {"budget": 10}, marks=slow),
    ],
)
def test_a_replay_changes_nothing_and_ends_where_its_trial_does(task, learner, teacher, options, replayed, page):
    record, trial = replayed(task, learner, teacher, seed=1, **options)
    assert counts(record) == counts(teachsim.run(task, learner, teacher, seed=1, **options))
    samples = [int(frame["samples"]) for frame in trial["frames"]]
    assert samples == sorted(set(samples)) and (samples[0], samples[-1]) == (0, record.total_samples)
    assert "could not" not in page.read_text()


def test_each_round_holds_the_errors_that_brute_force_finds(replayed):
    pieces, inputs = ("comparator:m=3", "perceptron", "iid"), cube(6)
    truth = np.array([left >= right for left, right in itertools.product(range(8), repeat=2)])
    frames = replayed(*pieces, budget=12)[1]["frames"]
    wrong_before = None
    for samples, frame in enumerate(frames):
        model = teachsim.run(*pieces, budget=samples).hypothesis
        wrong = np.array(exact_labels(model["weights"], model["bias"], inputs)) != truth
        assert frame["survey"]["left"]["text"].startswith(f"{wrong.sum()} of 64 inputs")
        square = np.array(Image.open(io.BytesIO(decoded(frame["survey"]["map"]))))
        assert square.tolist() == (2 * wrong + truth).reshape(8, 8).tolist()
        assert frame["survey"]["pictures"][0]["values"] == list(map(str, [*model["weights"], model["bias"]]))
        for shown in frame["shown"]:
            left, right = divmod(place := int(shown["input"], 2), 8)
            assert (shown["error"], shown["at"]) == (wrong_before[place], [(right + 0.5) / 8, (left + 0.5) / 8])
        wrong_before = wrong
    assert len(frames) == 13 and {frame["shown"][0]["error"] for frame in frames[1:]} == {True, False}


def test_a_sample_never_passes_for_a_count(replayed):
    """One input in 2^40 is wrong, and the model shows no structure."""
    trial = replayed("point:d=40", lambda _: lambda x: np.zeros(len(x), int), "iid", budget=0)[1]
    left = trial["frames"][0]["survey"]["left"]
    assert not left["exact"] and "does not show that there are none" in left["text"] and not trial["map"]["isWhole"]


def test_counts_that_take_too_long_become_estimates(replayed, monkeypatch):
    monkeypatch.setattr(survey, "_SECONDS_TO_COUNT", -1000)
    frames = replayed("comparator:m=1", "max-margin", "first-counterexample")[1]["frames"]
    assert [frame["survey"]["left"]["exact"] for frame in frames] == [False] * (len(frames) - 1) + [True]


def test_an_active_learner_has_rounds_before_its_first_hypothesis_and_then_its_automaton(replayed):
    frames = replayed("parity-check", "l-star", "first-counterexample")[1]["frames"]
    assert frames[1]["route"] == "membership" and frames[1]["shown"][0]["error"] is None and not frames[1]["survey"]
    drawing = decoded(frames[-1]["survey"]["pictures"][0]["image"]).decode()
    assert (drawing.count("<ellipse"), drawing.count('class="edge"')) == (2 + 1, 4 + 1)  # an accepting ring, the start


def test_a_task_of_a_new_domain_gets_a_map_of_its_own_inputs(replayed):
    class Thirds(teachsim.Task):
        def label(self, inputs):
            return inputs % 3 == 0

        def sample(self, n, rng, distribution):
            return rng.integers(10, size=n)

        def all_inputs(self):
            return iter([np.arange(10)])

    trial = replayed(Thirds(), lambda _: lambda x: x == 0, "first-counterexample", budget=1)[1]
    last = trial["frames"][-1]
    assert trial["map"]["isWhole"] and last["survey"]["errors"] == [[number, "1", "0"] for number in "369"]
    assert last["survey"]["left"]["text"] == "3 of 10 inputs (30%)" and last["shown"][0]["at"] == [0.875, 0.1667]


def test_a_picture_that_fails_costs_the_trial_nothing(replayed, page):
    class Unpictured(CubeTask):
        def replay_pictures(self, *_):
            raise ValueError("no paint")

    record, _ = replayed(Unpictured(Linear([1, -1])), "max-margin", "first-counterexample")
    assert record.outcome == "exact" and page.read_text().count("ValueError: no paint") == 1


def test_text_stays_text_and_nothing_is_loaded(replayed, page):
    name = "</script><b>x"
    task = CubeTask(Linear([1, -1]), input_names=[name, "<!--"])
    trial = replayed(task, "max-margin", "first-counterexample")[1]
    assert trial["frames"][0]["survey"]["pictures"][0]["names"][:2] == [name, "<!--"]
    text = page.read_text()
    assert "<b>" not in text and "<!--" not in text and not re.search(r"""(src|href)=["'](?!data:)""", text)


def test_frames_are_dropped_until_the_page_fits(replayed, page, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_BYTES", 50_000)
    monkeypatch.setattr(page_module, "_ROOM_FOR_THE_REST", 30_000)
    record, trial = replayed("comparator:m=5", "max-margin", "first-counterexample")
    assert page.stat().st_size < 50_000 and 2 < len(trial["frames"]) < record.samples / 2
    assert [trial["frames"][end]["samples"] for end in (0, -1)] == ["0", str(record.samples)]


@slow
def test_two_trials_of_a_million_draws_take_under_five_megabytes(page, read_page):
    options = {"budget": 10**6, "stop": "budget", "replay": page, "beside": {"learner": "max-margin"}}
    teachsim.run("comparator:m=8", "perceptron", "iid", **options)
    assert page.stat().st_size < 5_000_000
    assert [trial["frames"][-1]["samples"] for trial in read_page(page)] == ["1000000"] * 2


def test_a_shared_learner_is_left_as_the_first_trial_made_it(page, read_page):
    from teachsim.agents.learners.perceptron import Perceptron

    learner = Perceptron()
    record = teachsim.run("comparator:m=2", learner, "iid", budget=9, replay=page, beside={"seed": 4})
    assert learner.hypothesis().to_json() == record.hypothesis
    assert [trial["seed"] for trial in read_page(page)] == ["0", "4"]


def test_ctrl_c_reaches_the_caller_after_the_page_is_written(page, read_page):
    def teacher(view):
        if len(view.history) == 2:
            raise KeyboardInterrupt
        return view.counterexamples()

    with pytest.raises(KeyboardInterrupt):
        teachsim.run("comparator:m=3", "max-margin", teacher, replay=page)
    assert read_page(page)[0]["ending"] == "interrupted after 2 samples"


def test_bad_input_is_refused_before_any_trial(page):
    def never(view):
        pytest.fail("a trial ran")

    for options, cause in [
        ({"beside": {"seed": 1}}, "give replay too"),
        ({"replay": page, "beside": "iid"}, "what the second trial changes"),
        ({"replay": page, "beside": {"teachr": "iid"}}, "did you mean 'teacher'"),
        ({"replay": page / "in.html"}, "cannot be written"),
    ]:
        with pytest.raises(InputError, match=cause):
            teachsim.run("comparator:m=1", "max-margin", never, **options)
