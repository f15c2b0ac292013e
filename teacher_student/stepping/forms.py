"""How a value that an environment shows becomes a view. A run keeps it, for `act` to do the same."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Form:
    """An array of numbers, of categories or of pixels; or several named or numbered parts."""

    shape: tuple[int, ...] = ()
    height_axis: int | None = None  # of an image; its width is the next
    categories: tuple[tuple[int, int], ...] = ()  # for each entry: the lowest, and how many there are
    parts: tuple[tuple[str | int, Form], ...] = ()

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Form:
        parts = tuple((key, Form.from_json(part)) for key, part in stored["parts"])
        return Form(
            tuple(stored["shape"]), stored["height_axis"], tuple(map(tuple, stored["categories"])), parts
        )

    def encode(self, value: Any) -> NDArray[Any]:
        """An image goes to height × width × channels, and all else to a vector with one-hot categories.

        Leading axes are kept. A value that does not fit raises ValueError, LookupError or TypeError.
        """
        if self.parts:
            return np.concatenate([form.encode(value[key]) for key, form in self.parts], -1)
        array = np.asarray(value)
        leading = array.shape[: array.ndim - len(self.shape)]
        if array.shape[len(leading) :] != self.shape or array.dtype.kind not in "biuf":
            raise ValueError(
                f"it should be numbers of the shape {self.shape}, not {array.dtype} {array.shape}"
            )
        if self.height_axis is not None:
            first, height = len(leading), len(leading) + self.height_axis
            upright = np.moveaxis(array, (height, height + 1), (first, first + 1))
            return upright.reshape(*upright.shape[: first + 2], -1)
        flat = array.reshape(*leading, math.prod(self.shape))
        if not self.categories:
            return flat
        entries, values = self._one_hot
        hot: NDArray[Any] = flat[..., entries] == values
        if np.count_nonzero(hot) != flat.size:
            raise ValueError(f"{value} is not among its categories")
        return hot

    @cached_property
    def _one_hot(self) -> NDArray[Any]:
        """For each number of the view: the entry that it tells of, and the category that turns it on."""
        pairs = [
            (entry, low + step) for entry, (low, count) in enumerate(self.categories) for step in range(count)
        ]
        return np.array(pairs).T.copy()
