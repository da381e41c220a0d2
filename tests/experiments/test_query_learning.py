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
