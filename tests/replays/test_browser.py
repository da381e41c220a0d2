"""The page in Chromium, driven through ChromeDriver's WebDriver protocol. Both must be on the PATH."""

import json
import os
import re
import shutil
import subprocess
import urllib.request

import pytest

import teachsim
from teachsim.sequences import Automaton, WordTask

pytestmark = pytest.mark.slow
KEYS = {"End": "\ue010", "Home": "\ue011", "Left": "\ue012", "Right": "\ue014", "Tab": "\ue004", "Shift": "\ue008"}
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


class Browser:
    def __init__(self, port, binary):
        self._address = f"http://127.0.0.1:{port}/session"
        flags = [f"--{flag}" for flag in FLAGS.split()]
        flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        wanted = {"goog:chromeOptions": {"binary": binary, "args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
        self._address += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def call(self, path, method="POST", **body):
        request = urllib.request.Request(self._address + path, json.dumps(body).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def open(self, path, fragment=""):
        self.call("/url", url=path.as_uri() + fragment)

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map((node) => node.textContent)")

    def press(self, *names):
        strokes = [{"type": kind, "value": KEYS.get(name, name)} for name in names for kind in ("keyDown", "keyUp")]
        self.call("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])


@pytest.fixture(scope="module")
def chromium():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("it needs chromium and chromedriver")
    with subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            port = next(
                found[1] for line in process.stdout if (found := re.search(r"successfully on port (\d+)", line))
            )
            yield (browser := Browser(port, binary))
            browser.call("", method="DELETE")
        finally:
            process.terminate()


@pytest.fixture
def browser(chromium):
    """No test may leave an error in the console, a broken image or a request."""
    yield chromium
    assert chromium.evaluate("Promise.all([...document.images].map((image) => image.decode())).then(() => true)")
    assert chromium.evaluate("performance.getEntriesByType('resource').length") == 0
    assert chromium.call("/se/log", type="browser") == []


def test_the_keyboard_moves_two_trials_together(browser, page):
    beside = {"teacher": "first-counterexample"}
    teachsim.run("comparator:m=6", "max-margin", "worst-counterexample", replay=page, beside=beside)
    browser.open(page)
    assert browser.texts(".left") == ["Errors left: 2,016 of 4,096 inputs (49.2%)"] * 2
    browser.press("Right", "Right", "Right", "Left")
    assert browser.texts(".round") == [f"Round 2 of {last}, after 2 samples " for last in (22, 127)]
    assert browser.texts(".shown .wrong") == ["yes", "yes"] and len(browser.texts(".map .now")) == 2
    browser.press("End")
    assert browser.texts(".verdict") == ["Verdict: proved exact by shortest-path"] * 2
    browser.press("Left")
    assert [text.split()[1] for text in browser.texts(".verdict")] == ["proved", "refuted,"]
    browser.press("Home", "Tab", "Right")  # the arrows work wherever the focus is
    assert browser.texts("#position") == ["After 1 sample"]
    assert not browser.texts(".thinned, .uncertain, .estimate")


def test_play_runs_to_the_end(browser, page):
    record = teachsim.run("comparator:m=1", "max-margin", "first-counterexample", replay=page)
    browser.open(page)
    browser.evaluate("document.getElementById('play').focus()")
    browser.press(" ")
    wait = "new Promise((done) => setInterval(() => timer === null && done(position.textContent), 50))"
    assert browser.evaluate(wait) == f"Round {record.samples}, after {record.samples} samples"


def test_markup_in_names_symbols_and_messages_is_shown_and_never_run(browser, page):
    markup = "</script><img/src=x/onerror=alert(1)>&lt;"
    task = WordTask(Automaton([markup, "\\N\0"], [[0, 1], [1, 0]], [0, 1]))

    def teacher(view):
        raise teachsim.Stalled(markup)

    teacher.__name__ = markup
    teachsim.run(task, "rpni", "first-counterexample", replay=page, beside={"teacher": teacher})
    browser.open(page)
    browser.press("End")
    assert markup in browser.texts(".trial-2 h2")[0] and markup in browser.texts(".trial-2 > p")[0]
    assert browser.evaluate("document.querySelectorAll('img:not([src^=data])').length") == 0
    assert browser.texts(".trial-1 .picture figcaption") == ["It has 2 states. A double circle accepts."]


def test_estimates_and_missing_rounds_are_marked_and_large_counts_are_exact(browser, page):
    beside = {"task": "comparator:m=20", "learner": "perceptron", "teacher": "worst-counterexample"}
    record = teachsim.run("conjunction:d=56,k=56", "elimination", "iid", replay=page)
    browser.open(page, f"#samples={record.samples}")
    assert record.samples > 2**53 and browser.texts("#position")[0].endswith(f"after {record.samples:,} samples")
    assert browser.texts(".thinned") == [f"This page holds 201 of the trial's {record.samples:,} rounds."]
    teachsim.run(*beside.values(), budget=3, replay=page)
    browser.open(page)
    assert browser.texts(".left")[0].startswith("Errors left, estimated") and browser.texts(".estimate")
    assert "Errors on a sample of the inputs" in browser.texts("h3")


def test_a_logic_trial_shows_a_trace(browser, page):
    teachsim.run("finite-logic:predicates=2,rules=1", lambda _: lambda x: [0] * len(x), "iid", budget=1, replay=page)
    browser.open(page)
    assert browser.texts("dt") == ["Problem", "The solver's trace"] and browser.texts("dd")[1].endswith("Answer: yes")
