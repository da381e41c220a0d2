"""How many random examples exact learning must take: for any learner on a class, and for a symmetric one on a task."""

from teachsim.bounds.checking import SymmetryCheck, check_symmetry
from teachsim.bounds.classes import ClassBound, class_bound
from teachsim.bounds.groups import Symmetry
from teachsim.bounds.symmetric import SymmetryBound, symmetry_bound

__all__ = [
    "ClassBound",
    "Symmetry",
    "SymmetryBound",
    "SymmetryCheck",
    "check_symmetry",
    "class_bound",
    "symmetry_bound",
]
