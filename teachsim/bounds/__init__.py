"""Lower bounds on the number of random examples that exact learning takes.

``class_bound`` holds for any learner on a class of functions, and ``symmetry_bound`` for a symmetric learner on one
task. Both apply to functions from bits to one bit.
"""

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
