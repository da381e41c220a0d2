"""How many examples does this learner need, from this teacher, until it is right on every input?

Start with ``run``, which runs one trial of a learner and a teacher on a task. ``sweep`` runs a grid of trials, ``load``
reads their records, and ``teachsim.analysis`` summarises and plots them. ``verify`` proves or refutes a model that you
already have. The command ``teachsim list`` prints the built-in tasks, learners and teachers.

The names in ``__all__`` are the public API. Each is imported on first use, so ``import teachsim`` is instant.
"""

from pkgutil import extend_path

import lazy_loader

# In a checkout, agents/, envs/ and experiments/ lie outside this folder; an installed copy has them.
__path__ = extend_path(__path__, __name__)
__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # the names are in __init__.pyi
