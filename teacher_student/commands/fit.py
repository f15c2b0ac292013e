from typing import Any

import click

from .options import out_option, seed_option, set_option, trust_option
from .train import report


@click.command()
@click.argument("data")
@set_option
@seed_option
@out_option
@trust_option
def fit(data: str, overrides: dict[str, Any], seed: int | None, out: str | None, trust_code: bool) -> None:
    """Train a student on a data set from `label`, with no environment.

    It starts from the settings of that run's student. student.epochs counts passes over the data set.
    """
    from ..offline.fitting import fit

    report(fit(data, overrides, seed=seed, out=out, trust_code=trust_code))
