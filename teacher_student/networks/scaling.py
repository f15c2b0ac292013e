"""Brings views, and advantages, to one size whatever their units."""

import torch
from torch import Tensor, nn

from ..environment import ViewSpec

_LIMIT = 10.0  # standard deviations
_IMAGES_PER_UPDATE = 128  # enough to find the background, at a fraction of a rollout's cost


class Scaler(nn.Module):
    """Standardises each number by its running moments. Without them, it only scales bytes to [0, 1]."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    gain: Tensor

    def __init__(self, view: ViewSpec, standardise: bool = True, skip_blanks: bool = False) -> None:
        super().__init__()
        self._standardise = standardise
        self._is_image = len(view.shape) == 3
        self._skip_blanks = skip_blanks and self._is_image
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("mean", torch.zeros(view.shape))
        self.register_buffer("variance", torch.zeros(view.shape))
        self.register_buffer("gain", torch.full(view.shape, 1 / 255 if view.dtype == "uint8" else 1.0))

    def forward(self, view: Tensor) -> Tensor:
        scaled = view.to(torch.float32, copy=True)  # the only copy: a batch of images is large
        if not self._standardise:
            return scaled.mul_(self.gain)
        scaled.sub_(self.mean).mul_(self.gain).clamp_(-_LIMIT, _LIMIT)
        return scaled.mul_(_shows_something(view)[:, None, None, None]) if self._skip_blanks else scaled

    def observe(self, batch: Tensor) -> None:
        """Merge a batch into the moments (Chan et al., 1979)."""
        if not self._standardise:
            return
        if self._is_image:
            batch = batch[:: len(batch) // _IMAGES_PER_UPDATE | 1]  # an odd stride visits every environment
        if self._skip_blanks and not len(batch := batch[_shows_something(batch)]):
            return
        batch = batch.to(self.mean.device).float()
        mean = batch.mean(0)
        variance = (batch - mean).square_().mean(0)
        self.count += len(batch)
        share, shift = len(batch) / self.count, mean - self.mean
        self.mean += share * shift
        self.variance += share * (variance - self.variance) + share * (1 - share) * shift.square()
        # One scale for a whole image keeps a shape the same wherever it is, as convolutions expect.
        variance = self.variance.mean() if self._is_image else self.variance
        size = variance + (self.mean.square().mean() if self._is_image else self.mean.square())
        self.gain[...] = (variance + (size / 100).clamp(1e-30, 1e-8)).rsqrt()  # tiny units count in full


class ReturnScaler(Scaler):
    """Lets a critic learn returns of any size as numbers near 1."""

    def __init__(self) -> None:
        super().__init__(ViewSpec((), "float32"))

    def shrink(self, returns: Tensor) -> Tensor:
        return (returns - self.mean) / self.variance.sqrt().clamp(min=1e-30)

    def restore(self, outputs: Tensor) -> Tensor:
        return self.mean + self.variance.sqrt() * outputs


class Standardiser(nn.Module):
    """Gives each batch zero mean, and divides it by the spread of about the last `window` batches."""

    count: Tensor
    variance: Tensor

    def __init__(self, window: int) -> None:
        super().__init__()
        self._window = window
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("variance", torch.tensor(0.0, dtype=torch.float64))

    def forward(self, batch: Tensor) -> Tensor:
        self.count += 1
        self.variance.lerp_(batch.std(correction=0).double().square(), 1 / min(int(self.count), self._window))
        return (batch - batch.mean()) / (self.variance.sqrt().float() + 1e-8)


def _shows_something(images: Tensor) -> Tensor:
    return images.flatten(1).any(1).bool()
