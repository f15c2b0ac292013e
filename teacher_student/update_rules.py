"""Two optimisers that PyTorch lacks in the form we need."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class RMSProp(torch.optim.Optimizer):
    """RMSProp as TensorFlow 1 has it: ε is inside the square root, and the mean square starts at 1.

    PyTorch's does neither, which at PAAC's ε = 0.1 makes it another optimiser.
    """

    DECAY = 0.99

    def __init__(self, parameters: Iterable[Tensor], epsilon: float) -> None:
        super().__init__(parameters, {"lr": 1e-3, "eps": epsilon})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for parameter in _with_gradients(group):
            state, gradient = self.state[parameter], parameter.grad
            if not state:
                state["mean_square"] = torch.ones_like(parameter)
            state["mean_square"].lerp_(gradient.square(), 1 - self.DECAY)
            parameter.addcdiv_(gradient, (state["mean_square"] + group["eps"]).sqrt_(), value=-group["lr"])


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each layer's update orthogonalised (Jordan et al., 2024).

    PyTorch's takes no convolutions, and computes in bfloat16 even where that has to be emulated.
    """

    MOMENTUM = 0.9

    def __init__(self, weights: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": 1e-3})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in _with_gradients(group):
            state, gradient = self.state[weight], weight.grad
            if not state:
                state["momentum"] = torch.zeros_like(weight)
            state["momentum"].lerp_(gradient, 1 - self.MOMENTUM)
            matrix = gradient.lerp(state["momentum"], self.MOMENTUM).to(self._dtype).flatten(1)
            scale = 0.2 * max(matrix.shape) ** 0.5  # as large as Adam's update, so that both take one rate
            weight.add_(orthogonalise(matrix).reshape(weight.shape), alpha=-group["lr"] * scale)


def _with_gradients(group: dict[str, Any]) -> list[Any]:
    """A user's network may have parameters that are frozen or unused."""
    return [parameter for parameter in group["params"] if parameter.grad is not None]


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values near to 1, by five steps of a quintic Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
