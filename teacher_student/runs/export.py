"""`export`: writes a student in a form that needs none of this library."""

import json
import os
from pathlib import Path

from ..errors import InputError, unknown
from .chart import draw_chart
from .folder import load, open_run

Strategy = dict[str, dict[str, float]]


def export(
    run: str | os.PathLike[str], file: str | os.PathLike[str], *, format: str, trust_code: bool = False
) -> None:
    """Write the student's policy for a small poker game to a new file, as a "table" in JSON or a "chart"."""
    if format not in ("table", "chart"):
        raise unknown("format", format, ["table", "chart"])
    path, strategy = Path(file), _strategy(run, trust_code)
    content = (
        draw_chart(strategy, path.suffix.lower().removeprefix(".") or "png")
        if format == "chart"
        else (
            "{\n" + ",\n".join(json.dumps({name: row})[1:-1] for name, row in strategy.items()) + "\n}\n"
        ).encode()
    )
    try:
        with path.open("xb") as stream:
            stream.write(content)
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from None


def _strategy(run: str | os.PathLike[str], trust_code: bool) -> Strategy:
    """The probabilities of the legal actions in each information set."""
    env, student = open_run(run).config.env, load(run, trust_code=trust_code)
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
