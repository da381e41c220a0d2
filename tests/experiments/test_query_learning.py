import pandas as pd

from teachsim.experiments.query_learning import FAMILIES, _plot, _plot_files


def test_the_table_and_the_plot_of_bounds(cli, tmp_path):
    options = "--learner", "monotone-dnf", "--learner", "parity", "--seeds", 2, "--out", tmp_path
    status, out, _ = cli("experiment", "query-learning", *options)
    rows = [line.replace(",", "").split() for line in out.splitlines()[2:]]
    assert status == 0 and len(rows) == 10
    for _, _, outcome, *counts in rows:
        assert outcome == "exact"
        assert all(int(most) <= int(bound) for most, bound in zip(counts[::2], counts[1::2], strict=True))
    assert (tmp_path / "query-learning.png").exists() and (tmp_path / "query-learning.pdf").exists()


def test_the_table_over_a_folder(cli, tmp_path):
    (files := tmp_path / "files").mkdir()
    (files / "two.truth").write_text("0110\n1000\n")
    (files / "one.cnf").write_text("p cnf 3 1\n1 -3 0\n")
    (files / "notes.txt").write_text("some words\n")
    status, out, _ = cli("experiment", "query-learning", "--folder", files, "--out", tmp_path / "out")
    assert status == 0 and out.count(" exact ") == 6 and "two.truth [1]" in out
    assert "skipped:" in out and "notes.txt" in out
    assert cli("experiment", "query-learning", "--folder", tmp_path / "absent", "--out", tmp_path)[0] == 2


def test_one_unfit_output_or_pairing_costs_no_other_row(cli, tmp_path):
    (tmp_path / "gap.pla").write_text(".i 1\n.o 3\n.type fr\n1 1-1\n0 0-0\n")
    (tmp_path / "wide.cnf").write_text("p cnf 20 1\n1 0\n")
    for ignored in (".git", "out"):
        (tmp_path / ignored).mkdir()
        (tmp_path / ignored / "ignored.truth").write_text("01\n")
    command = "experiment", "query-learning", "--folder", tmp_path, "--out", tmp_path / "out", "--jobs", 1
    status, out, _ = cli(*command, "--learner", "halving")
    assert status == 0 and "gap.pla [0]" in out and "gap.pla [2]" in out and "ignored" not in out
    assert out.count("skipped:") == 2 and "output 1 is a don't-care" in out and "up to 16 input bits" in out
    assert cli(*command, "--learner", "halving", "--learner", "halvng")[0] == 2


def test_a_teacher_without_equivalence_queries_has_no_place_under_their_bound(cli, tmp_path):
    status, _, err = cli("experiment", "query-learning", "--learner", "parity", "--teacher", "iid", "--out", tmp_path)
    assert status == 2 and "equivalence queries" in err


def test_the_plots_count_trials_that_ran_out_of_time():
    family = FAMILIES[0]
    frame = pd.DataFrame({"outcome": ["exact", "error"], "failure": [None, "timeout"]})
    frame = frame.assign(learner=family.learner, task=family.task.format(4), inputs=[20, None], samples=[5, None])
    frame = frame.assign(equivalence_queries=[5, None], membership_queries=[0, None])
    [label] = _plot_files(frame).get_legend().get_texts()
    assert label.get_text() == "monotone-dnf: 1 of 2 exact (1 not drawn: timeout)"
    ax = _plot(frame, [family], "first-counterexample")
    assert "1 not drawn: timeout" in ax.get_title() and ax.get_ylim()[0] < 0
