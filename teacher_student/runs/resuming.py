"""`resume`: builds a run's loop again, and records it from its last checkpoint."""

import logging
import os
import time
from dataclasses import replace

from ..config import Config, parse_config
from ..configuring.references import check_trust, is_trusted, named_code
from ..configuring.tables import read_run
from ..errors import InputError
from ..offline.fitting import reopen_loop
from .folder import Run, moved_to, open_run
from .formats import CONFIG_FILE, reading
from .recording import record
from .saving import CHECKPOINT_FILE, locked, read_checkpoint, replace_text
from .training import open_loop


def resume(
    run: str | os.PathLike[str],
    *,
    steps: int | None = None,
    device: str | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> Run:
    """Go on from a run's last checkpoint, to its own total of steps or to a larger one.

    `device` moves every network there. Code that the run folder names is imported only with `trust_code`.
    """
    started, opened = time.perf_counter(), open_run(run)
    if not (opened.path / CHECKPOINT_FILE).is_file():
        raise InputError(
            f"{opened.path} has no {CHECKPOINT_FILE}, so it cannot be resumed. A new run can begin with its "
            "student, which student.start_from names."
        )
    with locked(opened.path):
        table = read_run(run)
        if not opened.fitted_to:
            check_trust([opened.config.env.named_code, *named_code(table)], run, trust_code)
        check_trust(named_code(table["student"]), run, trust_code)
        changes = {} if steps is None else {"steps": steps}
        config = parse_config((moved_to(table, device) if device else table) | changes, not opened.fitted_to)
        if config.steps != opened.config.steps:
            _check_extension(opened, config.steps)
        return go_on(opened, config, started, progress, is_trusted(run, trust_code), bool(changes or device))


def go_on(
    run: Run, config: Config, started: float, progress: bool, trusted: bool, changed: bool = False
) -> Run:
    """The caller holds the run's lock. A `changed` configuration takes the stored one's place."""
    state, figures, metrics = read_checkpoint(run.path)
    resumed = replace(replace(run, **figures), config=config, finished=False)
    with reopen_loop(resumed) if resumed.fitted_to else open_loop(config, trusted) as loop:
        if config.student.start_from:
            loop.student.hold_on(config.student.warm_up * config.steps, config.student.rate_share)
        with reading(run.path / CHECKPOINT_FILE):
            loop.set_state(state)
        del state  # it keeps the whole file mapped
        if loop.restarted:
            message = "%s cannot be put back as it was, so its episodes restart: this is not exact."
            logging.getLogger(__package__).warning(message, config.env.id)
            resumed = replace(resumed, restarted_at=[*resumed.restarted_at, loop.steps])
        if changed:
            replace_text(run.path / CONFIG_FILE, config.to_toml())
        return record(replace(resumed, trained_here=trusted), loop, started, progress, metrics)


def _check_extension(run: Run, steps: int) -> None:
    if run.fitted_to:
        raise InputError(f"{run.path} takes no steps. To learn for longer, fit with more student.epochs.")
    if steps < run.config.steps:
        raise InputError(f"steps is the run's new total, so it must be at least {run.config.steps:,}.")
