"""The versions of the run folder's format, and how the settings of an older one are read."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMAT = 2
SUMMARY_FILE = "run.json"


def implied_settings(folder: Path, table: dict[str, Any]) -> dict[str, Any]:
    """What a run had for the keys that its format lacks, where that is not today's default."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # opening the run reports any damage
        if json.loads((folder / SUMMARY_FILE).read_bytes())["format"] == 1:
            implied: dict[str, Any] = {"student.memory": "none"}
            if table["teacher"]["name"] in ("policy-gradient", "full-state"):
                implied |= {
                    "teacher.standardise_returns": False,
                    "teacher.logit_decay": 0.0,
                    "teacher.advantage_window": 1,
                }
            if table["env"]["id"].startswith("pettingzoo:"):
                implied["env.flatten"] = True
            return implied
    return {}
