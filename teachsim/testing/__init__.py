"""The contract tests that every built-in learner and teacher passes, for the authors of new ones."""

from teachsim.testing.learners import check_learner
from teachsim.testing.teachers import check_teacher

__all__ = ["check_learner", "check_teacher"]
