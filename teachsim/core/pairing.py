"""Refusing a task, learner and teacher that cannot work together."""

from collections.abc import Iterable, Mapping

from teachsim.core.exceptions import InputError

_MEANINGS = {
    "copying": "a learner that can be copied",
    "cube": "a task on the hypercube",
    "equivalence": "a teacher that answers equivalence queries",
    "gradients": "a learner with gradients",
    "history": "a learner that is not streaming",
    "levels": "a task with difficulty levels",
    "linear": "a learner with linear hypotheses",
    "logic": "a logic task",
    "one-bit": "a task whose output is one bit",
    "regular": "a task whose target is an automaton",
    "sequences": "a task on words",
    "automaton": "a learner whose hypotheses are automata",
    "scores": "a learner whose hypotheses have scores",
}


def as_words(declared: Iterable[str]) -> frozenset[str]:
    """Return a piece's ``needs`` or ``offers`` as a set. A single word may be given without a list."""
    return frozenset([declared] if isinstance(declared, str) else declared)


def check_needs(needs: Mapping[str, frozenset[str]], offered: frozenset[str]) -> None:
    """Raise ``InputError`` if a piece needs a word that is not ``offered``. ``needs`` has the words of each piece."""
    for piece, wanted in needs.items():
        # Report an unsuitable task first. With several outputs the learner is copied and offers less, and a message
        # about those offers would hide the cause.
        for need in sorted(wanted - offered, key=lambda word: (word not in ("cube", "one-bit"), word)):
            others = " or ".join(name for name in needs if name != piece)
            meaning = _MEANINGS.get(need, f"a partner that offers {need!r}")
            raise InputError(f"{piece} needs {meaning}, and {need!r} is not offered by {others}")
