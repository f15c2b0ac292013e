"""One student plays every seat. So each view is padded to one size, and ends with which seat it has."""

from collections.abc import Mapping, Sequence

import numpy as np

from teacher_student.environment import Array, EnvSpec, ViewSpec
from teacher_student.errors import InputError


def seated_spec(by_seat: Sequence[Mapping[str, ViewSpec]], actions: int) -> EnvSpec:
    views = {}
    for name in dict.fromkeys(name for offered in by_seat for name in offered):
        forms = [offered[name] for offered in by_seat if name in offered]
        if len({form.shape[:-1] for form in forms}) > 1:
            raise InputError(
                f"The players see {name!r} as images of different sizes. Set env.flatten = true."
            )
        shape, dtype = max(forms)
        views[name] = ViewSpec((*shape[:-1], shape[-1] + len(by_seat)), dtype)
    return EnvSpec(views, actions, len(by_seat))


def seated_views(spec: EnvSpec, seen: Mapping[str, Array], seat: int) -> dict[str, Array]:
    views = {name: np.zeros(*form) for name, form in spec.views.items()}
    for name, view in views.items():
        if name in seen:
            view[..., : seen[name].shape[-1]] = seen[name]
        view[..., seat - spec.seats] = 255 if view.dtype == np.uint8 else 1
    return views
