"""`export`: writes a student in a form that needs none of this library."""

import json
import os
from pathlib import Path

from ..environment import EnvSettings
from ..errors import InputError, unknown
from ..files import new_file, writing
from ..policy import Policy
from .folder import load, open_run

_FORMATS = ("onnx", "table", "chart")
Strategy = dict[str, dict[str, float]]


def export(
    run: str | os.PathLike[str], file: str | os.PathLike[str], *, format: str, trust_code: bool = False
) -> None:
    """Write the student to a new file: "onnx", or for a small poker game a JSON "table" or a "chart"."""
    if format not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    path, config, student = Path(file), open_run(run).config, load(run, "cpu", trust_code=trust_code)
    with new_file(path) as draft:
        # Each is imported only when it is wanted, which saves seconds.
        if format == "onnx":
            from .onnx import as_onnx

            content = as_onnx(student, config)
        elif format == "chart":
            from .chart import draw_chart

            content = draw_chart(_strategy(config.env, student), path)
        else:
            rows = (json.dumps({name: row})[1:-1] for name, row in _strategy(config.env, student).items())
            content = ("{\n" + ",\n".join(rows) + "\n}\n").encode()
        with writing(path):
            draft.write_bytes(content)


def _strategy(env: EnvSettings, student: Policy) -> Strategy:
    """The probabilities of the legal actions in each information set."""
    tree = env.game_tree()
    if tree is None:
        raise InputError(f"Only a small poker game fits in a table or a chart, and {env.id} is not one.")
    if (tree.alike_in(student.views) < tree.alike).any():
        raise InputError("This student sees the other hand, so it has no one policy in an information set.")
    return {
        str(name): {
            action: float(chance)
            for action, chance, allowed in zip(tree.action_names, row, legal, strict=True)
            if allowed
        }
        for names, rows, (legal,) in zip(tree.names, tree.policy_of(student), tree.legal, strict=True)
        for name, row in zip(names, rows, strict=True)
    }
