"""A teacher turns experience into target action distributions; a student learns them from its own views."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .config import load_config
    from .configuring.registry import list_envs, list_teachers, make_env
    from .errors import InputError, TrainingError
    from .evaluation import evaluate
    from .experiments.comparing import compare
    from .experiments.reproducing import reproduce
    from .experiments.sweeping import sweep
    from .offline.fitting import fit
    from .offline.labelling import label
    from .presets import list_presets
    from .runs.curves import plot
    from .runs.export import export
    from .runs.folder import load
    from .runs.resuming import resume
    from .runs.training import train
    from .watching import watch

__all__ = [
    "InputError",
    "TrainingError",
    "compare",
    "evaluate",
    "export",
    "fit",
    "label",
    "list_envs",
    "list_presets",
    "list_teachers",
    "load",
    "load_config",
    "make_env",
    "plot",
    "reproduce",
    "resume",
    "sweep",
    "train",
    "watch",
]

# Imported on first use: `--help` and the environment workers must not wait for torch.
_MODULES = {
    "InputError": ".errors",
    "TrainingError": ".errors",
    "compare": ".experiments.comparing",
    "evaluate": ".evaluation",
    "export": ".runs.export",
    "fit": ".offline.fitting",
    "label": ".offline.labelling",
    "list_envs": ".configuring.registry",
    "list_presets": ".presets",
    "list_teachers": ".configuring.registry",
    "load": ".runs.folder",
    "load_config": ".config",
    "make_env": ".configuring.registry",
    "plot": ".runs.curves",
    "reproduce": ".experiments.reproducing",
    "resume": ".runs.resuming",
    "sweep": ".experiments.sweeping",
    "train": ".runs.training",
    "watch": ".watching",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
