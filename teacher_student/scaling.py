"""Turns a raw view into a network's input."""

import torch
from torch import Tensor, nn

from .environment import ViewSpec

_LIMIT = 10.0  # standard deviations
_IMAGES_PER_UPDATE = 128  # enough to find the background, at a fraction of a rollout's cost


class Scaler(nn.Module):
    """Standardises each number by its running moments. Without them, it only scales bytes to [0, 1]."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    gain: Tensor

    def __init__(self, view: ViewSpec, standardise: bool = True) -> None:
        super().__init__()
        self._standardise = standardise
        self._is_image = len(view.shape) == 3
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("mean", torch.zeros(view.shape))
        self.register_buffer("variance", torch.zeros(view.shape))
        self.register_buffer("gain", torch.full(view.shape, 1 / 255 if view.dtype == "uint8" else 1.0))

    def forward(self, view: Tensor) -> Tensor:
        if not self._standardise:
            return view.float() * self.gain
        return view.to(torch.float32, copy=True).sub_(self.mean).mul_(self.gain).clamp_(-_LIMIT, _LIMIT)

    def observe(self, batch: Tensor) -> None:
        """Merge a batch into the moments (Chan et al., 1979)."""
        if not self._standardise:
            return
        if self._is_image:
            batch = batch[:: len(batch) // _IMAGES_PER_UPDATE | 1]  # an odd stride visits every environment
        batch = batch.to(self.mean.device).float()
        mean = batch.mean(0)
        variance = (batch - mean).square_().mean(0)
        self.count += len(batch)
        share, shift = len(batch) / self.count, mean - self.mean
        self.mean += share * shift
        self.variance += share * (variance - self.variance) + share * (1 - share) * shift.square()
        # One scale for a whole image keeps a shape the same wherever it is, as convolutions expect.
        self.gain[...] = ((self.variance.mean() if self._is_image else self.variance) + 1e-8).rsqrt()
