"""Seats a trained student at a table of rlcard or PettingZoo."""

import os
from typing import Any

import torch

from teacher_student.environment import EnvSpec, blank_observation
from teacher_student.errors import InputError
from teacher_student.runs.folder import load, open_run

from . import RLCardSettings
from .batch import Decision, record_decision
from .poker import RULES, PokerReader, State, legal_actions


class _Seat:
    """A student that has been checked against the table that it is to play at."""

    def __init__(self, run: str | os.PathLike[str], seed: int | None, spec: EnvSpec, rlcard: Any) -> None:
        self._student, learned = load(run), open_run(run).config.env
        self._generator = torch.Generator()
        self._generator.seed() if seed is None else self._generator.manual_seed(seed)
        self.poker = PokerReader(rlcard.name) if getattr(rlcard, "name", None) in RULES else None
        if self.poker:
            played = RLCardSettings(id=f"rlcard:{rlcard.name}").for_scoring().id
            if learned.for_scoring().id != played or spec.seats != 2:
                raise InputError(
                    f"{os.fspath(run)} learned {learned.id}, and this table plays {played} for {spec.seats}."
                )
            if self._student.views != ["observation"]:
                raise InputError(f"{os.fspath(run)} sees the other hand, which this table does not show.")
        elif self._student.spec != spec:
            raise InputError(f"{os.fspath(run)} learned {learned.id}, which is not this table's game.")

    def choose(self, decision: Decision) -> int:
        observation = blank_observation(self._student.spec, 1)
        record_decision(decision, observation, 0)
        return int(self._student.act(observation, self._generator)[0])

    def bet(self, state: State) -> int:
        assert self.poker
        return legal_actions(state)[self.choose(self.poker.read(state))]


class RLCardAgent:
    """For `env.set_agents`. It samples its policy, from only the state that rlcard hands to a player."""

    use_raw = False

    def __init__(self, run: str | os.PathLike[str], env: Any, seed: int | None = None) -> None:
        from .rlcard_game import RLCardGame

        self._game = RLCardGame(env)
        self._seat = _Seat(run, seed, self._game.spec, env)

    def step(self, state: State) -> int:
        if self._seat.poker:
            return self._seat.bet(state)
        return self._seat.choose(self._game.read(state, self._game.rlcard.get_player_id()))

    def eval_step(self, state: State) -> tuple[int, dict[str, Any]]:
        return self.step(state), {}


class PettingZooAgent:
    """For a loop over `env.agent_iter()`. It can play any of the agents, or all of them."""

    def __init__(self, run: str | os.PathLike[str], env: Any, seed: int | None = None) -> None:
        from .pettingzoo_game import PettingZooGame

        self._env, self._game = env, PettingZooGame(env)
        self._seat = _Seat(run, seed, self._game.spec, self._game.rlcard)

    def act(self) -> int | None:
        """The action of the agent whose turn it is, or None if that agent is done."""
        if self._game.is_done(self._env.agent_selection):
            return None
        if self._seat.poker:
            return self._seat.bet(self._game.rlcard.get_state(self._game.rlcard.get_player_id()))
        return self._seat.choose(self._game.observe())
