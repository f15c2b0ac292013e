"""Small Gymnasium environments with known optima. Each shows `observation`, and `state` for a teacher."""

from typing import Any

import gymnasium

Seen = dict[str, Any]
Task = gymnasium.Env[Seen, int]
Started = tuple[Seen, dict[str, Any]]
Stepped = tuple[Seen, float, bool, bool, dict[str, Any]]
