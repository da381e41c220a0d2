"""The automaton of a model that sees only its last few tokens. Its product with the target decides every length."""

from collections.abc import Callable

import numpy as np

from teachsim.core.exceptions import Intractable
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tokens import START, Forms, Tokens, WordTokens

MAX_WINDOW_STEPS = 1 << 19
"""The limit on reachable windows times symbols."""


def window_automaton(tokens: WordTokens, context: int, fill: Callable[[Forms], object]) -> Automaton:
    """Explore every window that some word reaches, a whole length at a time.

    The windows hold what the model itself wrote, whether that is the target's trace or not. A state is the part of a
    window that a later blank can still see.

    Args:
        tokens: The model's tokens.
        context: How many tokens it sees.
        fill: Fills in the blanks of forms in place, each by a fixed function of the ``context`` tokens before it.

    Returns:
        An automaton that gives the model's label for every word.
    """
    steps, n_symbols = tokens.steps, len(tokens.steps)
    # Before the next blank come at least the tokens of a symbol and "=", or else the one token "?".
    kept = max(0, context - (int((steps[0] >= 0).sum()) if tokens.kind == "mealy" else 1))

    def continued(windows: Tokens, forms: Tokens) -> Tokens:
        """Each window followed by each form, filled in. The first tokens are out of every blank's sight."""
        unseen = np.full((len(windows) * len(forms), context - kept), START, np.int32)
        rows = np.hstack([unseen, windows.repeat(len(forms), axis=0), np.tile(forms, (len(windows), 1))])
        fill(Forms(rows.reshape(-1), np.arange(len(rows) + 1) * rows.shape[1]))
        return rows

    frontier = np.full((1, kept), START, np.int32)
    numbers, transitions, emits = {frontier.tobytes(): 0}, [], []
    while len(frontier):
        if len(numbers) * n_symbols > MAX_WINDOW_STEPS:
            raise Intractable(
                f"its reachable windows times the symbols are past the limit of {MAX_WINDOW_STEPS:,}; "
                "a shorter context has fewer"
            )
        rows, known = continued(frontier, steps), len(numbers)
        emits.append((rows if tokens.kind == "mealy" else continued(frontier, tokens.ending[None]))[:, -1])
        following = rows[:, rows.shape[1] - kept :]
        transitions.append(np.array([numbers.setdefault(window.tobytes(), len(numbers)) for window in following]))
        reached, first_places = np.unique(transitions[-1], return_index=True)
        frontier = following[first_places[reached >= known]]
    table = np.concatenate(transitions).reshape(-1, n_symbols)
    outputs = np.array(tokens.outputs, object)[np.concatenate(emits) - tokens.first_output]
    return Automaton(
        tokens.space.alphabet, table, outputs.reshape(table.shape) if tokens.kind == "mealy" else outputs, tokens.kind
    )
