"""The experiments of the thesis, each as presets with a few settings changed."""

from typing import Any, NamedTuple

THRESHOLD = 18.0
_SPANS = (10, 100, 1000, 10_000)


class Variant(NamedTuple):
    folder: str  # the same in every figure, so that figures can share runs
    label: str
    preset: str
    changes: dict[str, Any]


class Experiment(NamedTuple):
    title: str
    panels: dict[str, list[Variant]]  # by subtitle


def _reusing(updates: int) -> Variant:
    return Variant(
        f"reuse-{updates}", f"proposed, n_r = {updates}", "pong-thesis", {"student.reuse": updates}
    )


def _keeping(lifetime: int) -> Variant:
    changes = {"student.reuse": 1, "student.lifetime": lifetime}
    folder = "reuse-1" if lifetime == 100 else f"lifetime-{lifetime}"
    return Variant(folder, f"lifetime {lifetime:,}", "pong-thesis", changes)


def _replaying(size: int, weighted: bool) -> Variant:
    folder, label = f"replay-{size}{'' if weighted else '-unweighted'}", f"replay {size:,}"
    changes = {"student.refresh": size, "teacher.importance_sampling": weighted}
    return Variant(folder, label + ("" if weighted else ", unweighted"), "pong-paac-offpolicy", changes)


def _unclipped(variant: Variant) -> Variant:
    changes = variant.changes | {"student.max_gradient_norm": 0.0}
    return Variant(f"{variant.folder}-unclipped", f"{variant.label}, unclipped", variant.preset, changes)


_PAAC = Variant("paac", "PAAC", "pong-paac", {})
EXPERIMENTS = {
    "5.3": Experiment("The proposed algorithm", {"": [_reusing(4)]}),
    "5.4": Experiment("Reuse of targets", {"": [_PAAC, *map(_reusing, (0, 1, 2, 4, 8, 16))]}),
    "5.5": Experiment("Lifetime of targets", {"": [*map(_keeping, _SPANS)]}),
    "5.6": Experiment("No reuse, against PAAC", {"": [_PAAC, _reusing(0)]}),
    "5.7": Experiment(
        "Off-policy PAAC",
        {
            ", without importance sampling": [_replaying(size, False) for size in _SPANS],
            ", with importance sampling": [*(_replaying(size, True) for size in _SPANS), _reusing(4)],
        },
    ),
    "clipping": Experiment(
        "Gradient clipping", {"": [_PAAC, _unclipped(_PAAC), _reusing(0), _unclipped(_reusing(0))]}
    ),
}
