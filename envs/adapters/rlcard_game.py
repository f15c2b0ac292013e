"""One game of rlcard. Nothing here imports `rlcard.agents` or `rlcard.models`, which run pip."""

import math
from typing import Any

import rlcard
from rlcard.envs.registration import registry

from teacher_student.environment import ViewSpec
from teacher_student.errors import unknown

from .batch import Decision, Outcome
from .seats import seated_spec, seated_views


def make_rlcard(name: str) -> Any:
    if name not in registry.env_specs:
        raise unknown("rlcard game", name, registry.env_specs)
    return rlcard.make(name)


class RLCardGame:
    def __init__(self, env: Any) -> None:
        self.rlcard = env
        by_seat = [{"observation": ViewSpec((math.prod(shape),), "float32")} for shape in env.state_shape]
        self.spec = seated_spec(by_seat, env.num_actions)

    def reset(self, seed: int) -> None:
        self.rlcard.np_random.seed(divmod(seed, 2**32))  # `seed` makes a new generator, slower than a hand
        if self.rlcard.name == "no-limit-holdem":
            self.rlcard.game.dealer_id = None  # else the first hand's dealer stays for ever
        self._state, self._seat = self.rlcard.reset()

    def step(self, action: int) -> Outcome:
        self._state, self._seat = self.rlcard.step(action)
        over = self.rlcard.is_over()
        return Outcome(self.rlcard.get_payoffs() if over else [0.0] * self.spec.seats, over)

    def observe(self) -> Decision:
        return self.read(self._state, self._seat)

    def read(self, state: dict[str, Any], seat: int) -> Decision:
        views = seated_views(self.spec, {"observation": state["obs"].ravel()}, seat)
        return Decision(views, list(state["legal_actions"]), seat)

    def close(self) -> None:
        pass
