"""What counts as a change in the user's code, and what does not."""

import os
import subprocess
import sys

import pytest

import teachsim
from teachsim import load, sweep
from teachsim.loop.setup import Options
from teachsim.sweeps.cells import CellMaker
from teachsim.sweeps.fingerprint import fingerprint
from teachsim.sweeps.runner import Execution, run_cells

ONE = {"tasks": "comparator:m=2", "learners": "max-margin", "jobs": 1}


def cell(text):
    names = {"__name__": "__main__"}
    exec("import functools, operator, types, teachsim, numpy as np\n" + text, names)
    return names


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("compare = operator.{}\ndef piece(view): return compare(1, 2)", "le", "ge"),
        ("class piece:\n  @classmethod\n  def size(cls): return {}", 1, 2),
        ("class piece:\n  size = property(None, lambda self, n: {})", 1, 2),
        ("def piece(view): return piece.size\npiece.size = {}", 1, 2),
        ("SIZES = types.MappingProxyType(dict(n={}))\ndef piece(view): return SIZES['n']", 1, 2),
        ("SIZES = dict(n={}).values()\ndef piece(view): return max(SIZES)", 1, 2),
        ("A, B = [1], [2]\nC = {}\ndef piece(view): return A, B, C", "A", "B"),
        ("@functools.lru_cache\ndef size(): return {}\ndef piece(view): return size()", 1, 2),
        ("W = np.array([1, {}])\ndef piece(view): return [w for w in W]", 1, 2),
        ("N = {}\ndef piece(view):\n  class Inner: size = N", 1, 2),
        ("T = teachsim.CubeTask(teachsim.Linear([1, {}]))\ndef piece(): return T", 1, 2),
        ("T = teachsim.CubeTask(teachsim.Linear([1]), domain=lambda x: x[:, 0] == {})\ndef piece(): return T", 0, 1),
    ],
)
def test_a_change_in_a_notebook_is_noticed(text, old, new):
    first, again, changed = (fingerprint(cell(text.format(value))["piece"]) for value in (old, old, new))
    assert first == again != changed


def test_a_variable_that_shares_its_name_with_an_attribute_is_no_change():
    names = cell("def piece(view): return view.task.sample(1, view.rng, 'uniform')")
    before = fingerprint(names["piece"])
    names.update(task="a loop variable", rng=7)
    assert fingerprint(names["piece"]) == before


def test_using_a_task_is_no_change():
    names = cell("T = teachsim.CubeTask(teachsim.Linear([1, 2, -3]))\ndef piece(): return T")
    before = fingerprint(names["piece"])
    for teacher in ("teaching-set", "iid:distribution=support", "random-counterexample"):
        assert teachsim.run(names["T"], "max-margin", teacher).outcome == "exact"
    assert fingerprint(names["piece"]) == before


SCRIPT = """
import dataclasses, enum, logging, re, typing, numpy as np, pandas as pd, teachsim
class Order(enum.Enum):
    FIRST = "first"
class Pair(typing.NamedTuple):
    n: int = 1
@dataclasses.dataclass(frozen=True)
class Config:
    order: Order = Order.FIRST
    words: frozenset = frozenset({"a", "b", "c"})
CONFIG, TABLE, LOG, WORD = Config(), pd.DataFrame({"n": [1], "s": ["x"]}), logging.getLogger("x"), re.compile("a")
TASK = teachsim.CubeTask(teachsim.Linear([1, 2, -3]))
rng = np.random.default_rng()
teachsim.register_task("mine", lambda: TASK)
@teachsim.register_teacher("mine")
class Mine(teachsim.Teacher):
    needs = frozenset({"cube", "scores", "linear"})
    def __call__(self, view):
        LOG.debug(WORD.pattern in {"p", "q", "r"}, view.rng)
        return view.counterexamples(int(TABLE.n[0]) * Pair().n, CONFIG.order.value)
print(teachsim.sweep("out", tasks="mine", learners="max-margin", teachers="mine", jobs=1).ran)
"""


def test_the_same_script_repeats_nothing_under_another_hash_seed(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    ran = [
        int(subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": n}))
        for n in "12"
    ]
    assert ran == [1, 0] and load(tmp_path / "out").outcome.tolist() == ["exact"]


def test_old_code_is_superseded_also_where_the_new_sweep_does_not_reach(tmp_path):
    def run(size, tasks, teachers):
        cell(f"teachsim.register_teacher('mine', lambda view, n=0: view.counterexamples({size}))")
        return sweep(tmp_path, **ONE | {"tasks": tasks}, teachers=teachers)

    run(1, "comparator:m=2..3", ["mine", "mine:n=1", "iid"])
    assert run(2, "comparator:m=2", "mine").superseded == 4
    assert load(tmp_path)[["inputs", "teacher"]].values.tolist() == [[4, "iid"], [6, "iid"], [4, "mine"]]
    assert run(1, "comparator:m=2", "mine").ran == 0 and len(load(tmp_path)) == 6


def test_an_old_task_file_is_superseded_for_every_teacher(tmp_path):
    for name, table, teacher in [("f", "1000", "iid"), ("g", "1100", "iid"), ("f", "1110", "teaching-set")]:
        (file := tmp_path / f"{name}.truth").write_text(table)
        sweep(tmp_path, **ONE | {"tasks": file}, teachers=teacher)
    assert load(tmp_path, superseded=True).superseded.tolist() == [True, False, False]


def test_a_module_that_is_edited_during_a_sweep_does_not_reach_new_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "edited_meanwhile.py").write_text("N = 1\n")
    (tmp_path / "p.py").write_text("""
import os, pathlib, teachsim, edited_meanwhile
@teachsim.register_teacher("mine")
def mine(view):
    if view.rng.bit_generator.seed_seq.entropy == 1:
        pathlib.Path(edited_meanwhile.__file__).write_text("N = 99\\n")
        os._exit(1)
    return view.counterexamples(edited_meanwhile.N)
""")
    sweep(tmp_path, **ONE, teachers="mine", plugins=tmp_path / "p.py", seeds=3)
    assert load(tmp_path).equivalence_queries[[0, 2]].tolist() == [8, 8]


def test_a_cell_that_is_given_twice_keeps_the_seeds_of_both(tmp_path):
    one = CellMaker().make("comparator:m=2", "max-margin", "iid", Options())
    run_cells(tmp_path, [(one, range(2)), (one, [1, 5])], Execution(jobs=1), {})
    assert load(tmp_path).seed.tolist() == [0, 1, 5]


@pytest.mark.parametrize("statement", ["import late.sizes", "from late import sizes"])
def test_a_module_that_a_notebook_function_imports_by_itself_is_tracked(tmp_path, monkeypatch, statement):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late").mkdir()
    piece, digests = cell(f"def piece(view): {statement}")["piece"], []
    for size in (1, 1, 2):
        (tmp_path / "late" / "sizes.py").write_text(f"N = {size}\n")
        digests.append(fingerprint(piece))
    assert digests[0] == digests[1] != digests[2]
