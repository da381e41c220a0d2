"""The query learners at size, and obdd against AALpy's Kearns-Vazirani learner. It needs the extra ``bench``."""

from collections import deque

from aalpy import SUL, Dfa, DfaState, Oracle, run_KV
from harness import best_of, finish, report

import teachsim

M = 64


def comparator_automaton(m: int) -> Dfa:
    """It accepts the 2m interleaved bits where LEFT >= RIGHT, and no word of another length."""
    states: dict[object, DfaState] = {}

    def state(read: int, standing: str) -> DfaState:
        key = "rejected" if read > 2 * m or standing == "less" else (read, "greater" if read == 2 * m else standing)
        if key not in states:
            new = states[key] = DfaState(str(key), is_accepting=key == (2 * m, "greater"))
            after = {"equal": ("left 0", "left 1"), "left 0": ("equal", "less"), "left 1": ("greater", "equal")}
            for bit in (0, 1):
                new.transitions[bit] = state(read + 1, after.get(standing, (standing, standing))[bit])
        return states[key]

    return Dfa(state(0, "equal"), list(states.values()))


class Target(SUL):
    def __init__(self, automaton: Dfa) -> None:
        super().__init__()
        self.automaton = automaton

    def pre(self) -> None:
        self.state = self.automaton.initial_state

    def post(self) -> None:
        pass

    def step(self, letter: int | None) -> bool:
        if letter is not None:
            self.state = self.state.transitions[letter]
        return self.state.is_accepting


class ProductOracle(Oracle):
    """As good as ours: a proof or the first of the shortest errors, from one pass over the product. It asks nothing."""

    def __init__(self, target: Target) -> None:
        super().__init__([0, 1], target)
        self.automaton, self.asked = target.automaton, 0

    def find_cex(self, hypothesis: Dfa) -> tuple[int, ...] | None:
        self.asked += 1
        start = (hypothesis.initial_state, self.automaton.initial_state)
        came_from, pending = {start: None}, deque([start])
        while pending:
            ours, theirs = pair = pending.popleft()
            if ours.is_accepting != theirs.is_accepting:
                word = []
                while came_from[pair] is not None:
                    pair, bit = came_from[pair]
                    word.append(bit)
                return tuple(reversed(word))
            for bit in (0, 1):
                if (following := (ours.transitions[bit], theirs.transitions[bit])) not in came_from:
                    came_from[following] = (pair, bit)
                    pending.append(following)
        return None


def aalpy_trial(m: int) -> tuple[int, int, float]:
    """Its equivalence and membership queries, and its seconds outside the oracle."""
    target = Target(comparator_automaton(m))
    oracle = ProductOracle(target)
    _, facts = run_KV([0, 1], target, oracle, "dfa", return_data=True, print_level=0)
    return oracle.asked, target.num_queries, facts["learning_time"]


def obdd_against_aalpy() -> None:
    teachsim.run("comparator:m=2", "obdd", "first-counterexample")  # neither side pays for its imports
    ours, record = best_of(3, lambda: teachsim.run(f"comparator:m={M}", "obdd", "first-counterexample"))
    assert record.outcome == "exact"
    # Our time includes our oracle and theirs leaves it out, so the oracle written here cannot flatter us.
    equivalence, membership, theirs = aalpy_trial(M)
    met = 3 * (record.equivalence_queries + record.membership_queries) <= 2 * (equivalence + membership)
    figure = f"{record.equivalence_queries} + {record.membership_queries}, against {equivalence} + {membership}"
    report(f"obdd's queries, comparator m={M}, against AALpy", figure, "two thirds", met)
    figure = f"{theirs / ours:.0f}x ({ours:.2f} s against {theirs:.1f} s)"
    report(f"obdd's time, comparator m={M}, against AALpy", figure, "10x", theirs / ours >= 10)


def large_trials() -> None:
    for task, learner, teacher in [
        (f"comparator:m={M}", "obdd", "random-counterexample"),
        ("horn:d=50,rules=100", "horn", "first-counterexample"),
    ]:
        records = [teachsim.run(task, learner, teacher, seed=seed) for seed in range(3)]
        slowest = max(records, key=lambda record: record.seconds)
        figure = f"{slowest.seconds:.1f} s, {slowest.equivalence_queries} + {slowest.membership_queries} queries"
        met = slowest.seconds < 30 and all(record.outcome == "exact" for record in records)
        report(f"{learner}, {task}, {teacher}, slowest of 3 seeds", figure, "proved, in seconds", met)


if __name__ == "__main__":
    obdd_against_aalpy()
    large_trials()
    finish()
