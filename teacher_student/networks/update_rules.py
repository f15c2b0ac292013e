"""How a gradient changes a parameter.

`torch.optim` lacks two of these, takes most of a second to start, and for a small network spends longer on
its own book-keeping than on the update.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from ..state import State

Rate = float | Tensor  # a CUDA graph would keep a float as it was when recorded


class Slot(NamedTuple):
    parameter: Tensor
    gradient: Tensor
    moments: State


class Rule(Protocol):
    def start(self, parameter: Tensor) -> State:
        """A parameter's moments before its first update."""

    def step(self, slots: Sequence[Slot], rate: Rate) -> None: ...


class SGD:
    def start(self, parameter: Tensor) -> State:
        return {}

    def step(self, slots: Sequence[Slot], rate: Rate) -> None:
        for parameter, gradient, _ in slots:
            _move(parameter, gradient, rate)


class Adam:
    """PyTorch's fused kernel."""

    def __init__(self, epsilon: float) -> None:
        self._epsilon = epsilon

    def start(self, parameter: Tensor) -> State:
        moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        return moments | {"step": torch.zeros((), device=parameter.device)}

    def step(self, slots: Sequence[Slot], rate: Rate) -> None:
        parameters, gradients, moments = zip(*slots, strict=True)
        means, squares, steps = (
            [each[name] for each in moments] for name in ("exp_avg", "exp_avg_sq", "step")
        )
        torch._foreach_add_(steps, 1)
        torch._fused_adam_(
            parameters, gradients, means, squares, [], steps, lr=rate,
            beta1=0.9, beta2=0.999, weight_decay=0.0, eps=self._epsilon, amsgrad=False, maximize=False,
        )  # fmt: skip


class RMSProp:
    """RMSProp as TensorFlow 1 has it: ε is inside the square root, and the mean square starts at 1.

    PyTorch's does neither, which at PAAC's ε = 0.1 makes it another optimiser.
    """

    DECAY = 0.99

    def __init__(self, epsilon: float) -> None:
        self._epsilon = epsilon

    def start(self, parameter: Tensor) -> State:
        return {"mean_square": torch.ones_like(parameter)}

    def step(self, slots: Sequence[Slot], rate: Rate) -> None:
        for parameter, gradient, moments in slots:
            mean_square = moments["mean_square"].lerp_(gradient.square(), 1 - self.DECAY)
            _move(parameter, (mean_square + self._epsilon).rsqrt_().mul_(gradient), rate)


class Muon:
    """Nesterov momentum, with each layer's update orthogonalised (Jordan et al., 2024).

    PyTorch's takes no convolutions, and computes in bfloat16 even where that has to be emulated.
    """

    MOMENTUM = 0.9

    def __init__(self, dtype: torch.dtype) -> None:
        self._dtype = dtype

    def start(self, parameter: Tensor) -> State:
        return {"momentum": torch.zeros_like(parameter)}

    def step(self, slots: Sequence[Slot], rate: Rate) -> None:
        for weight, gradient, moments in slots:
            momentum = moments["momentum"].lerp_(gradient, 1 - self.MOMENTUM)
            matrix = gradient.lerp(momentum, self.MOMENTUM).to(self._dtype).flatten(1)
            scale = 0.2 * max(matrix.shape) ** 0.5  # as large as Adam's update, so that both take one rate
            _move(weight, orthogonalise(matrix).reshape(weight.shape), rate * scale)


def _move(parameter: Tensor, uphill: Tensor, rate: Rate) -> None:
    if isinstance(rate, Tensor):
        parameter.addcmul_(uphill, rate, value=-1)
    else:
        parameter.add_(uphill, alpha=-rate)


def clip_norm(gradients: list[Tensor], most: float) -> None:
    norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
    torch._foreach_mul_(gradients, (most / (norm + 1e-6)).clamp_(max=1.0))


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
