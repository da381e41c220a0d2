import json


def test_max_margins_teaching_set_does_not_teach_an_mlp(cli, tmp_path):
    options = "--task", "comparator:m=4", "--learner", "max-margin", "--learner", "mlp", "--seeds", 1, "--jobs", 1
    status, table, _ = cli("experiment", "neural-learners", *options, "--out", tmp_path)
    records = [json.loads(line) for line in (tmp_path / "records.jsonl").read_text().splitlines()]
    assert status == 0 and "stalled" in table and (tmp_path / "neural-learners.png").exists()
    assert [record["outcome"] for record in records] == ["exact"] * 5 + ["stalled"]
    assert {record["schedule"] for record in records if record["teacher"] == "iid"} == {"geometric:ratio=1.25"}
