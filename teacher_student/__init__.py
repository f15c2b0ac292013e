"""A teacher turns experience into target action distributions; a student learns them from its own views."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .config import load_config as load_config
    from .configuring.registry import list_envs as list_envs
    from .configuring.registry import list_teachers as list_teachers
    from .configuring.registry import make_env as make_env
    from .errors import InputError as InputError
    from .errors import TrainingError as TrainingError
    from .evaluation import evaluate as evaluate
    from .experiments.comparing import compare as compare
    from .experiments.reproducing import reproduce as reproduce
    from .experiments.sweeping import sweep as sweep
    from .offline.fitting import fit as fit
    from .offline.labelling import label as label
    from .presets import list_presets as list_presets
    from .runs.curves import plot as plot
    from .runs.export import export as export
    from .runs.folder import load as load
    from .runs.resuming import resume as resume
    from .runs.training import train as train
    from .watching import watch as watch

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
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
