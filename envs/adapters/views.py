"""Turns what a Gymnasium or PettingZoo environment shows into named views, and a mask."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from teacher_student.environment import MASK, Array, ViewSpec
from teacher_student.errors import InputError, unknown
from teacher_student.stepping.forms import Form

RENDER_MODES = ("rgb_array", "ansi")  # the better first
_SMALLEST_IMAGE = 20  # smaller grids are better read cell by cell
Space = spaces.Space[Any]
Info = Mapping[str, Any]


def form_of(space: Space, flatten: bool = True) -> Form:
    """With `flatten`, an image is plain numbers like any others."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return Form(parts=tuple((key, form_of(part)) for key, part in parts))
    shape = tuple(map(int, space.shape or ()))
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return Form(
            shape,
            categories=tuple(zip(np.ravel(space.start).tolist(), np.ravel(counts).tolist(), strict=True)),
        )
    return Form(shape, _height_axis(space) if isinstance(space, spaces.Box) and not flatten else None)


def _view_of(space: Space, form: Form) -> ViewSpec:
    if form.height_axis is None:
        return ViewSpec((spaces.flatdim(space),), "float32")
    return ViewSpec(
        form.encode(np.zeros(form.shape)).shape, "uint8" if space.dtype == np.uint8 else "float32"
    )


def _height_axis(space: spaces.Box) -> int | None:
    """The first of the two largest neighbouring axes. Colours and stacked frames lie before or after them."""
    sides = list(map(min, pairwise(space.shape)))
    is_picture = len(space.shape) > 2 or space.dtype == np.uint8
    return sides.index(max(sides)) if is_picture and max(sides, default=0) >= _SMALLEST_IMAGE else None


def _is_numeric(space: Space) -> bool:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return all(map(_is_numeric, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def _space_like(value: Any) -> Space:
    """For a value that comes with no space. It is not numeric if the value is not."""
    if isinstance(value, Mapping):
        return spaces.Dict({str(name): _space_like(part) for name, part in value.items()})
    with suppress(ValueError):  # parts of unequal size
        if (array := np.asarray(value)).dtype == np.uint8:
            return spaces.Box(0, 255, array.shape, np.uint8)
        if array.dtype.kind in "biuf":
            return spaces.Box(-np.inf, np.inf, array.shape)
    return spaces.Tuple(map(_space_like, value)) if isinstance(value, tuple | list) else spaces.Text(1)


class Extras(NamedTuple):
    """What an environment shows besides its observation, at the start of an episode."""

    info: Info
    state: Callable[[], Any] | None
    state_space: Space | None


class ViewReader:
    """Offers the observation, or each key of a Dict one. `info` keys and `state()` are read only if named."""

    def __init__(
        self, space: Space, named: Sequence[str], extras: Callable[[], Extras], flatten: bool
    ) -> None:
        self._keyed = isinstance(space, spaces.Dict)
        parts = dict(space.spaces) if isinstance(space, spaces.Dict) else {"observation": space}
        self._observed = set(parts)
        parts.pop(MASK, None)
        wanted = [name for name, part in parts.items() if _is_numeric(part)]
        self._state: Callable[[], Any] | None = None
        if more := [name for name in named if name not in wanted]:
            parts = self._extra_spaces(extras()) | parts
        for name in more or ([] if wanted else parts):
            if name not in parts:
                raise unknown("view", name, [name for name, part in parts.items() if _is_numeric(part)])
            if not _is_numeric(parts[name]):
                raise InputError(
                    f"The view {name!r} is not made of a fixed count of numbers. Views can be Box, Discrete, "
                    "MultiDiscrete or MultiBinary, or a Dict or Tuple of those."
                )
        self.forms = {name: form_of(parts[name], flatten) for name in [*wanted, *more]}
        self.views = {name: _view_of(parts[name], form) for name, form in self.forms.items()}
        self._plain = {name for name, form in self.forms.items() if form == Form(self.views[name].shape)}

    def read(self, observation: Any, info: Info, names: Sequence[str]) -> dict[str, Array]:
        views = {}
        for name in names:
            if (
                self._keyed
                and name in self._observed
                and not (isinstance(observation, Mapping) and name in observation)
            ):
                raise InputError(
                    f"The view {name!r} is in the observation space, but not in this observation."
                )
            if name in self._observed:
                value = observation[name] if self._keyed else observation
            elif name == "state" and self._state:
                value = self._state()
            elif name in info:
                value = info[name]
            else:
                raise InputError(f"The view {name!r} is in the info of some steps, but not of this one.")
            views[name] = self._encode(name, value)
        return views

    def _encode(self, name: str, value: Any) -> Array:
        form, shape = self.forms[name], self.views[name].shape
        if (
            name in self._plain
            and type(value) is np.ndarray
            and value.shape == shape
            and value.dtype != object
        ):
            return value
        try:
            # A vector may come with more axes, or fewer, than its space says.
            view = form.encode(
                np.reshape(value, form.shape) if not form.parts and len(form.shape) < 2 else value
            )
            return view.reshape(shape)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"The environment gave a view {name!r} that does not fit its space: {error}."
            ) from None

    def legal(self, observation: Any, info: Info, actions: int) -> Sequence[int] | None:
        mask = observation[MASK] if MASK in self._observed else info.get(MASK)
        if mask is None:
            return None
        if np.size(mask) != actions:
            raise InputError(f"The {MASK} has {np.size(mask)} entries, but there are {actions} actions.")
        legal: list[int] = np.flatnonzero(mask).tolist()
        return legal

    def _extra_spaces(self, extras: Extras) -> dict[str, Space]:
        found = {str(name): _space_like(value) for name, value in extras.info.items() if name != MASK}
        if callable(extras.state) and "state" not in {*found, *self._observed}:
            with suppress(NotImplementedError):  # PettingZoo's way to say that there is none
                example = extras.state()
                found["state"] = _space_like(example) if extras.state_space is None else extras.state_space
                self._state = extras.state
        return found


def discrete_actions(space: Space) -> range:
    """The environment's own number for each of our actions, which count from 0."""
    if not isinstance(space, spaces.Discrete):
        raise InputError(
            f"Only discrete actions (a Discrete space) are supported, and this environment has {space}."
        )
    return range(int(space.start), int(space.start + space.n))


def small_seed(seed: int) -> int:
    """Many environments take only 32 bits. This keeps the parity, which parts training from evaluation."""
    return seed % 2**31


def scene_of(env: Any) -> Array | str | None:
    scene: Array | str | None = env.render() if getattr(env, "render_mode", None) in RENDER_MODES else None
    return scene
