"""What a player knows besides its views: its own last action, and which of its decisions this is.

Both travel as views, so a row keeps its place in a sequence however it is shuffled, stored or selected.
"""

import numpy as np

from ..environment import Array, EnvSpec, Observation, ViewSpec

LAST_ACTION = "(last action)"  # one-hot; all zeros at a seat's first decision of an episode
PLACE = "(place)"  # player × PLACES + the decisions that it has taken; a player is one seat of one copy
PLACES = 2**40


def with_last_action(spec: EnvSpec) -> EnvSpec:
    return spec.adding({LAST_ACTION: ViewSpec((spec.actions,), "bool")})


def with_history(spec: EnvSpec) -> EnvSpec:
    return with_last_action(spec).adding({PLACE: ViewSpec((), "int64")})


class History:
    """Follows a batch of environments. `mark` each observation, and `note` the actions taken in it."""

    def __init__(self, spec: EnvSpec, count: int) -> None:
        self.count = count
        self._seats = spec.seats
        self._first_players = spec.seats * np.arange(count)
        self._actions = np.arange(spec.actions)
        self._last = np.full(count * spec.seats, -1)
        self._places = PLACES * np.arange(count * spec.seats)

    def mark(self, observation: Observation[Array]) -> Observation[Array]:
        self._last[observation.first.repeat(self._seats)] = -1
        self._players = self._first_players + observation.seat
        last = self._last[self._players, None] == self._actions
        return observation.adding({LAST_ACTION: last, PLACE: self._places[self._players]})

    def arrays(self) -> dict[str, Array]:
        """All its state."""
        return {"last_actions": self._last, "places": self._places}

    def note(self, actions: Array) -> None:
        self._last[self._players] = actions
        self._places[self._players] += 1
