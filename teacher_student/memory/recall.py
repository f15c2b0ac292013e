"""Carries a recurrent network's state from each decision to the same player's next one."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor

from ..environment import Observation
from ..networks import Network
from ..rollout import Rollout
from ..state import State
from .history import LAST_ACTION, PLACE, PLACES


class Memory:
    """One state for each seat of each copy.

    A row that has been through `recall` holds the state that it was met in, as one more view. The network
    is then a plain function of rows, so teachers and buffers need to know nothing about memory.
    """

    def __init__(self, network: Network) -> None:
        assert network.recurrence
        self._network, self._recurrence = network, network.recurrence
        self._playing = torch.zeros(0, self._recurrence.state_size, device=network.device)
        self._recalled = self._playing.clone()  # as the last rollout left them

    @torch.no_grad()
    def outputs(self, views: Mapping[str, Tensor]) -> Tensor:
        """Rows that were recalled bring their own state. Any others are the next step of play."""
        if self._network.state_view in views:
            return self._network.infer(views)
        players, going_on = self._players(views)
        features = self._network.encode(views)
        states = self._recurrence.step(features, self._playing[players] * going_on)
        self._playing[players] = states
        return self._network.read_out(features, states[:, : self._recurrence.size]).cpu()

    @torch.no_grad()
    def recall(self, rollout: Rollout) -> Rollout:
        """The rollout with this network's states in it. Call it once for each rollout, whoever played."""
        players, going_on = self._players(rollout.observations.views)
        cut_players, cut_going_on = self._players(rollout.cut_off.views)
        features = torch.cat(
            [self._network.encode(part) for part in self._network.parts(rollout.decisions().views)]
        )
        times, environments = rollout.truncated.shape
        decided = (rollout.places[: len(features)] // environments).bincount(minlength=times).tolist()
        states, met, cut_met = self._recalled, [], []
        for now, inputs, kept, cut in zip(
            players[: len(features)].split(decided),
            features.split(decided),
            going_on[: len(features)].split(decided),
            cut_players.split(rollout.truncated.sum(1).tolist()),
            strict=True,
        ):
            met.append(states[now] * kept)
            states[now] = self._recurrence.step(inputs, met[-1])
            cut_met.append(states[cut])
        met.append(states[players[len(features) :]] * going_on[len(features) :])
        self._playing = states.clone()  # ready to take over from another actor
        view = self._network.state_view
        return replace(
            rollout,
            observations=rollout.observations.adding({view: torch.cat(met).cpu()}),
            cut_off=rollout.cut_off.adding({view: (torch.cat(cut_met) * cut_going_on).cpu()}),
        )

    @torch.no_grad()
    def recall_rows(self, observation: Observation[Tensor]) -> Observation[Tensor]:
        """The same for decisions that are in no rollout, and go on from those that it was last shown."""
        players, going_on = self._players(observation.views)
        features = torch.cat([self._network.encode(part) for part in self._network.parts(observation.views)])
        places, order = observation.views[PLACE].sort()
        turns = places - places[torch.searchsorted(places, places // PLACES * PLACES)]
        met = features.new_empty(len(features), self._recurrence.state_size)
        for rows in order[turns.argsort()].split(turns.bincount().tolist()):
            met[rows] = self._recalled[players[rows]] * going_on[rows]
            self._recalled[players[rows]] = self._recurrence.step(features[rows], met[rows])
        return observation.adding({self._network.state_view: met.cpu()})

    def get_state(self) -> State:
        return {"playing": self._playing, "recalled": self._recalled}

    def set_state(self, state: State) -> None:
        self._playing, self._recalled = (
            state[name].to(self._network.device, copy=True) for name in ("playing", "recalled")
        )

    def _players(self, views: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Each row's player, for whom there is then room, and [rows, 1] whether its state still counts."""
        players, device = views[PLACE] // PLACES, self._network.device
        if len(players) and (more := int(players.max()) + 1 - len(self._playing)) > 0:
            self._playing, self._recalled = (
                torch.nn.functional.pad(states, (0, 0, 0, more)) for states in (self._playing, self._recalled)
            )
        return players.to(device), views[LAST_ACTION].any(1, keepdim=True).to(device)
