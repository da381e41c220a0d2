"""Fine-tuning the last blocks of a network on the examples so far."""

from typing import Any

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.models.language.network import Network, Reading, Tokens, Weights, grouped

FITTED_LOSS = 0.25
"""Below this, an answer has a probability above 3/4, so that it is the reply under either kind of decoding."""
_MAX_GRADIENT_NORM = 1.0


class Tuner:
    """Adam on its own copy of some parameters, with no dropout. Each fit goes on from the one before."""

    def __init__(self, network: Network, layers: int, learning_rate: float, rng: np.random.Generator) -> None:
        import torch

        self._network, self._rng = network, rng
        self._trained = {name: value.clone().requires_grad_() for name, value in _last_blocks(network, layers).items()}
        self._optimizer = torch.optim.Adam(self._trained.values(), learning_rate, fused=True)

    def fit(self, examples: list[tuple[Tokens, Tokens]], batch_size: int, max_steps: int) -> bool:
        """Train until every prompt gets its answer, or for ``max_steps``. Returns whether the weights changed.

        It passes over the examples in random batches, and takes a step on each batch that is not fitted yet.
        """
        import torch

        steps, is_fitted = 0, False
        while not is_fitted and steps < max_steps:
            is_fitted = True
            for places in np.array_split(self._rng.permutation(len(examples)), -(-len(examples) // batch_size)):
                with torch.enable_grad():
                    losses = self._losses([examples[place] for place in places])
                    if losses.max() < FITTED_LOSS:
                        continue
                    losses.mean().backward()
                torch.nn.utils.clip_grad_norm_(self._trained.values(), _MAX_GRADIENT_NORM)
                self._optimizer.step()
                self._optimizer.zero_grad()
                steps, is_fitted = steps + 1, False
                if steps == max_steps:
                    break
        return steps > 0

    def weights(self) -> Weights:
        """Copy the trained parameters, so that later training does not change them."""
        return {name: value.detach().clone() for name, value in self._trained.items()}

    def _losses(self, examples: list[tuple[Tokens, Tokens]]) -> Any:
        """The negative log-probability of each answer, in some order."""
        import torch

        losses = []
        for group in grouped(examples, lambda example: tuple(map(len, example))):
            prompts, answers = map(list, zip(*group, strict=True))
            reading = Reading(self._network, self._trained, prompts, caches=False)
            table = reading.log_probabilities([answer[:-1] for answer in answers], len(answers[0]))
            losses.append(-table.gather(2, self._network.tensor(answers)[:, :, None]).sum((1, 2)))
        return torch.cat(losses)


def _last_blocks(network: Network, layers: int) -> Weights:
    """The parameters of the last blocks of each stack: the only one, or the encoder's and the decoder's."""
    import torch

    stacks: dict[str, int] = {}
    for name, module in network.model.named_modules():
        if isinstance(module, torch.nn.ModuleList) and not name.startswith(tuple(f"{stack}." for stack in stacks)):
            stacks[name] = len(module)
    blocks = tuple(f"{name}.{place}." for name, count in stacks.items() for place in range(count)[-layers:])
    if not blocks:
        raise InputError(f"{network.name} has no list of blocks to fine-tune")
    return {name: value for name, value in network.model.named_parameters() if name.startswith(blocks)}
