"""A finished run's score. A sweep keeps it in the run's folder, so that comparing need not play again."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..evaluation import evaluate
from ..runs.folder import Run
from ..runs.formats import SUMMARY_FILE
from ..runs.saving import locked, replace_text

SCORE_FILE = "evaluation.json"


def kept_score(run: Path) -> dict[str, Any] | None:
    """What `eval --json` gave, unless the run has changed since."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept, summary = (json.loads((run / name).read_bytes()) for name in (SCORE_FILE, SUMMARY_FILE))
        if summary["finished"] and all(kept[key] == summary[key] for key in ("env_steps", "train_seconds")):
            return dict(kept)
    return None


def is_scored(run: Path) -> bool:
    return kept_score(run) is not None


def keep_score(run: Run) -> None:
    """For a run whose settings the caller made, so that any code in them is the caller's own."""
    if not is_scored(run.path):
        text = json.dumps(vars(evaluate(run, trust_code=True))) + "\n"
        with locked(run.path):
            replace_text(run.path / SCORE_FILE, text)
