"""Reads observations as a user's own loop has them: arrays, or dictionaries of them, one or a batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..environment import MASK, EnvSpec, Observation
from ..errors import InputError
from .forms import Form


def read_plain(
    spec: EnvSpec, shown: Any, mask: ArrayLike | None, first: ArrayLike
) -> tuple[Observation[Any], bool]:
    """The views of `spec` as a batch, and whether they were one observation. Any other key is not read."""
    if not isinstance(shown, Mapping):
        shown = {next(iter(spec.views)): shown} if len(spec.views) == 1 else {}
    views, batches = {}, set()
    for name, view in spec.views.items():
        if name not in shown:
            raise InputError(f"This student needs a dictionary with the views {', '.join(spec.views)}.")
        try:
            encoded = (spec.forms.get(name) or _as_it_is(view.shape)).encode(shown[name])
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"Cannot read the view {name!r}: {error}.") from None
        batches.add(encoded.shape[: -len(view.shape)])
        views[name] = np.array(encoded.reshape(-1, *view.shape), np.float32, order="C")
    if len(batch := batches.pop()) > 1 or batches:
        raise InputError(
            "Give one observation, or a batch with one leading axis of the same size in every view."
        )
    rows = batch[0] if batch else 1
    legal, firsts = np.ones((rows, spec.actions), bool), np.empty(rows, bool)
    firsts[:] = first
    if (mask := shown.get(MASK) if mask is None else mask) is not None:
        if np.shape(mask) != (*batch, spec.actions) or not np.any(mask, -1).all():
            raise InputError(
                f"The mask should have the shape {(*batch, spec.actions)}, and allow some action."
            )
        legal[:] = mask
    return Observation(views, legal, np.zeros(rows, np.int64), firsts), not batch


def _as_it_is(shape: tuple[int, ...]) -> Form:
    return Form(shape, height_axis=0 if len(shape) == 3 else None)
