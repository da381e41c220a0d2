import numpy as np
import pytest

import teachsim
from teachsim import InputError, Learner, Linear
from teachsim.bounds import check_symmetry, symmetry_bound
from teachsim.core.task import domain_of
from teachsim.registry.building import build_learner
from teachsim.registry.catalog import LEARNERS

VARIANTS = [
    "elimination:form=disjunction,monotone=true",
    "max-margin:tied=all",
    "max-margin:tied=true",
    "winnow:alpha=3/2,monotone=true",
]
SLOW_VARIANTS = [
    "logistic:normalised=true",
    "logistic:loss=hinge,optimizer=rmsprop",
    "mlp:activation=sigmoid,width=4,optimizer=adagrad",
    "mlp:depth=2,warm_start=false,batch_size=4,optimizer=adamw",
    "mlp:tied=all",
    "mlp:width=2",
]


@pytest.mark.parametrize(
    "spec",
    [
        *sorted(LEARNERS.built_in - {"lm"}),  # which needs a model, and declares nothing
        *VARIANTS,
        "mlp:tied=true",
        *(pytest.param(spec, marks=pytest.mark.slow) for spec in SLOW_VARIANTS),
    ],
)
def test_what_a_built_in_declares_is_true(spec):
    learner = build_learner(spec).piece
    words = learner.symmetries(domain_of(teachsim.make_task("comparator:m=2"))) if isinstance(learner, Learner) else ()
    assert words or spec in LEARNERS.built_in
    for word in words:
        if spec.startswith(("mlp", "logistic")):
            assert check_symmetry(spec, word, cases=5, runs=20)
        else:
            assert check_symmetry(spec, word) and check_symmetry(spec, word, "comparator:m=3")


@pytest.mark.parametrize(
    ("spec", "word"),
    [
        ("max-margin", "labels"),
        ("perceptron", "labels"),
        ("max-margin:tied=true", "variables"),
        ("mlp:tied=true", "labels"),
        ("logistic:init_scale=0", "labels"),
    ],
)
def test_what_is_false_is_caught_and_not_declared(spec, word):
    check = check_symmetry(spec, word)
    assert not check and check.symmetry.flips_labels == (word == "labels") and check.examples is not None
    assert word not in build_learner(spec).piece.symmetries(domain_of(teachsim.make_task("comparator:m=2")))


def test_given_weights_leave_no_symmetry():
    learner = LEARNERS.find("logistic").load()(initial=Linear([2, 1, -2, -1]))
    assert not check_symmetry(learner, "variables")
    with pytest.raises(InputError, match="declares no symmetry"):
        symmetry_bound("comparator:m=2", learner)


def test_randomised_learners_are_compared_in_distribution():
    def guesser(mean):
        return lambda examples, rng: Linear(rng.normal(mean, size=4), rng.normal())

    for word in ("labels", "variables"):
        fair, biased = check_symmetry(guesser(0), word, cases=8), check_symmetry(guesser([3, 0, 0, 0]), word, runs=60)
        assert fair and fair.randomised and not biased and biased.p_value < 1e-4


def test_an_asymmetry_that_no_single_input_shows():
    def either_sign_of_the_first_input(examples, rng):
        flip = rng.integers(2)
        return lambda inputs: np.asarray(inputs)[:, 0] ^ flip

    assert check_symmetry(either_sign_of_the_first_input, "labels", cases=8)
    assert not check_symmetry(either_sign_of_the_first_input, "variables", runs=60)


def test_bad_requests():
    with pytest.raises(InputError, match="did you mean 'labels'"):
        check_symmetry("max-margin", "label")
    with pytest.raises(InputError, match="could not fail"):
        check_symmetry("max-margin", "labels", runs=3)
