"""A short trial of the logic transformer at the paper's size, for a GPU: python paper_training.py MODE STEPS OUT.json

It has the model, problems and tests of `teachsim experiment logic-traces --preset paper`. It leaves out that command's
checks during the training and the hybrid's further attempts, which decode many long traces of a poor model.
"""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import jax

import teachsim
from teachsim.agents.neural.tokens.learner import LogicTransformer
from teachsim.agents.neural.tokens.settings import PRESETS
from teachsim.experiments.logic_metrics import TEST_SETS, fresh_problems, register_metrics
from teachsim.logic import score

TEST_SIZE, LEVEL_SIZE = 2048, 512

if __name__ == "__main__":
    mode, problems, out = sys.argv[1], int(sys.argv[2]) * PRESETS["paper"].batch_size, Path(sys.argv[3])
    task, learner = teachsim.make_task("logic"), LogicTransformer("paper", mode, problems=problems)
    register_metrics()
    options = {"stop": "budget", "schedule": f"every:n={problems}", "metrics": [f"logic-tokens:run={mode}"]}
    record = teachsim.run(task, learner, "iid:distribution=rp", **options)
    result = {"jax": jax.__version__, "record": record.to_json(), "tests": {}}
    for name, size in (dict.fromkeys(TEST_SETS, TEST_SIZE) | dict.fromkeys(task.levels, LEVEL_SIZE)).items():
        started = time.perf_counter()
        counts = asdict(score(task, learner.hypothesis(), fresh_problems(task, name, size), attempts=1))
        result["tests"][name] = {key: count for key, count in counts.items() if key != "covered"}
        print(name, result["tests"][name], f"{time.perf_counter() - started:.0f} s", flush=True)
        out.write_text(json.dumps(result, indent=1) + "\n")
