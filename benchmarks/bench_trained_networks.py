"""Whole trials of an MLP on the comparator, and the last network's proof against a full pass. Times are CPU time."""

import argparse
import resource
import time
from functools import partial

from harness import best_of, finish, report

import teachsim
from teachsim.agents import Mlp
from teachsim.cube.proofs.enumeration import NetworkEnumeration
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT

cpu_seconds = partial(best_of, 1, clock=time.process_time)


def trial_and_proof(m: int, n: int, seed: int) -> None:
    task, learner, name = teachsim.make_task(f"comparator:m={m}"), Mlp(), f"m = {m}, seed {seed}"
    teacher, allowed = f"random-counterexample:n={n}", 60 if m <= 16 else 600
    seconds, record = cpu_seconds(lambda: teachsim.run(task, learner, teacher, seed=seed, budget=10**6))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    figure = f"{record.outcome} after {record.samples:,} samples, {seconds:.0f} s, {megabytes:.0f} MB"
    met = record.outcome == "exact" and seconds < allowed and megabytes < 1000
    report(f"The whole trial at {name}", figure, f"{allowed} s and 1 GB", met)
    if record.outcome == "exact" and task.n_inputs <= ENUMERATION_LIMIT:
        network = learner.hypothesis()
        # The proof is short and the machine's speed drifts, so it is the mean of proofs on both sides of the pass.
        proofs = [cpu_seconds(lambda: teachsim.verify(task, network).status) for _ in range(2)]
        full_pass, n_errors = cpu_seconds(NetworkEnumeration(task, task.structure, network).count)
        proofs += [cpu_seconds(lambda: teachsim.verify(task, network).status) for _ in range(2)]
        assert n_errors == 0 and all(status == "exact" for _, status in proofs)
        proof = sum(seconds for seconds, _ in proofs) / len(proofs)
        figure = f"{full_pass / proof:.0f}x ({proof:.2f} s against {full_pass:.1f} s)"
        report(f"Its proof at {name}, against a full pass", figure, "20x", full_pass / proof >= 20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--m", type=int, default=16)
    parser.add_argument("--n", type=int, default=256, help="counterexamples in a round")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    for seed in options.seeds:
        trial_and_proof(options.m, options.n, seed)
    finish()
