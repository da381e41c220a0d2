import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import teachsim
from teachsim import CubeTask, InputError
from teachsim.core.task import Task
from teachsim.envs import CurriculumEnv

ID = "teachsim/Curriculum-v0"
VARYING = {"task": "threshold:d=5", "learner": "perceptron", "batch": 3, "budget": 20}


def by_ones(n_levels):
    """Level k holds the inputs with k ones, so an example shows where it came from."""
    levels = {f"ones-{k}": lambda x, k=k: x.sum(axis=1) == k for k in range(n_levels)}
    return CubeTask(teachsim.Linear([1, 1, 1, 1], -3), levels=levels)


def always(label):
    return lambda examples: teachsim.Linear([0] * 4, label - 1)


class Residues(Task):
    """Not on the cube: is a number below 30 a multiple of 3?"""

    levels = ("small", "large")

    def label(self, inputs):
        return np.array([x % 3 == 0 for x in inputs], np.int8)

    def sample(self, n, rng, distribution):
        return rng.integers(*{"small": (0, 3), "large": (3, 30), "uniform": (0, 30)}[distribution], n)

    def all_inputs(self):
        yield np.arange(30)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, VARYING, {"task": "constant:d=3"}, {"shaping": 2, "n_levels": 3}])
def test_check_env_passes_without_warnings(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


def test_an_action_draws_a_batch_from_its_level_until_the_budget_cuts_it():
    env = CurriculumEnv(by_ones(5), always(0), batch=4, budget=18, sample_cost=0.5)
    env.reset(seed=0)
    for level, size in enumerate([4, 4, 4, 4, 2]):
        observation, reward, terminated, truncated, info = env.step(level)
        assert [(bits.sum(), label) for bits, label in info["examples"]] == [(level, level >= 3)] * size
        assert (reward, terminated, truncated) == (-size / 2, False, level == 4)
        assert observation.tolist() == pytest.approx([0, 0, 0, 1, 1, min(4 * level + 4, 18) / 18])
    assert (env.last_record.outcome, env.last_record.teacher_probes) == ("budget", 5 * 5 * 16)


def test_the_observed_errors_approach_the_true_shares():
    env = CurriculumEnv(by_ones(5), lambda examples: teachsim.Linear([1, 0, 0, 0], -1), probes=20_000)
    assert env.reset(seed=0)[0].tolist() == pytest.approx([0, 1 / 4, 2 / 4, 1 / 4, 0, 0], abs=0.02)


@pytest.mark.parametrize(
    ("n_levels", "drawn", "errors"),
    [(2, [{0, 1, 2, 3}, {4}], [3 / 4, 0]), (7, [{0}, {0}, {0}, {1}, {2}, {3}, {4}], [1, 1, 1, 1, 1, 0, 0])],
)
def test_levels_line_up_at_the_hard_end(n_levels, drawn, errors):
    env = CurriculumEnv(by_ones(5), always(1), batch=100, n_levels=n_levels)
    assert env.reset(seed=0)[0][:-1].tolist() == errors
    assert [{bits.sum() for bits, _ in env.step(action)[-1]["examples"]} for action in range(n_levels)] == drawn
    assert [{int(name[-1]) for name in names} for names in env.levels] == drawn


def test_every_seed_fits_the_spaces_when_the_number_of_levels_varies():
    env, counts = CurriculumEnv(**VARYING), set()
    for seed in range(40):
        assert env.reset(seed=seed)[0] in env.observation_space
        assert env.levels[-1] == ("band-0",)
        counts.add(len({name for names in env.levels for name in names}))
        assert env.step(0)[0] in env.observation_space
    assert len(counts) > 1 and env.action_space.n == max(counts)


def test_a_chosen_target_may_have_other_levels():
    env = CurriculumEnv(by_ones(5), always(1))
    assert env.reset(seed=0, options={"task": by_ones(2)})[0].tolist() == [1, 1, 1, 1, 1, 0]
    assert env.levels == (("ones-0",),) * 4 + (("ones-1",),)


def test_a_task_off_the_cube_is_taught_to_a_proof():
    def by_residue(examples):
        known = {x % 3: y for x, y in zip(examples.inputs, examples.labels, strict=True)}
        return lambda inputs: [known.get(x % 3, 1) for x in inputs]

    env = CurriculumEnv(Residues(), by_residue, batch=50)
    env.reset(seed=0)
    observation, _, terminated, _, info = env.step(0)
    assert terminated and {x for x, _ in info["examples"]} == {0, 1, 2} and not observation[:-1].any()


@pytest.mark.parametrize("action", [-1, 10, 1.0, True, "band-0", None, [1, 2], np.array([1, 2]), np.float32(1)])
def test_an_invalid_action_leaves_the_episode_as_it_was(action):
    env, twin = CurriculumEnv(), CurriculumEnv()
    env.reset(seed=3), twin.reset(seed=3)
    with pytest.raises(InputError, match="from 0 to 9"):
        env.step(action)
    assert data_equivalence(env.step(np.array(4)), twin.step(4), exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch": 0}, "batch must be a whole number from 1"),
        ({"probes": 1.5}, "probes must be"),
        ({"n_levels": 10**9}, "n_levels must be"),
        ({"task": "comparater"}, "comparator"),
        ({"learner": "cdnf"}, "equivalence|passive"),
        ({"task": type("Flat", (Residues,), {"levels": ()})(), "learner": always(0)}, "difficulty levels"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        CurriculumEnv(**options)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_match_single_ones(mode):
    # Forking is unsafe once other tests have started threads.
    envs = gymnasium.make_vec(ID, 2, mode, {"context": "spawn"} if mode == "async" else {}, **VARYING)
    singles, ended, kinds = [gymnasium.make(ID, **VARYING) for _ in range(2)], [False, False], set()
    try:
        envs.reset(seed=7)
        envs.action_space.seed(0)
        for index, env in enumerate(singles):
            env.reset(seed=7 + index)
        for _ in range(30):
            actions = envs.action_space.sample()
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            for index, env in enumerate(singles):
                observation, *flags, info = env.reset() if ended[index] else env.step(actions[index])
                assert [rewards[index], terminated[index], truncated[index]] == (flags or [0, False, False])
                assert np.array_equal(observations[index], observation) and infos["samples"][index] == info["samples"]
                ended[index] = any(flags[1:])
                kinds.add(tuple((key, type(value)) for key, value in info.items()))
        assert len(kinds) == 1 and all(envs.get_attr("last_record"))
    finally:
        envs.close()


def test_an_episode_without_budget_records_no_probes():
    env = gymnasium.make("teachsim/Curriculum-v0", budget=0)
    env.reset(seed=0)
    assert env.step(0)[1:4] == (0, False, True)
    assert (env.unwrapped.last_record.outcome, env.unwrapped.last_record.teacher_probes) == ("budget", 0)
