"""Seats a trained student at a table of rlcard or PettingZoo."""

import os
from functools import cache
from typing import Any

import torch

from teacher_student.environment import EnvSpec, blank_observation
from teacher_student.errors import InputError
from teacher_student.runs.folder import load, open_run

from . import RLCardSettings
from .batch import Decision, record_decision
from .poker import RULES, PokerReader, State, legal_actions


class _Table:
    """A student that has been checked against the table that it is to play at."""

    def __init__(
        self, run: str | os.PathLike[str], seed: int | None, spec: EnvSpec, rlcard: Any, trust_code: bool
    ) -> None:
        self._student, learned = load(run, trust_code=trust_code), open_run(run).config.env
        self._at_seat = cache(
            lambda seat: load(run, trust_code=trust_code) if self._student.remembers else self._student
        )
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
        elif self._student.spec != spec.only([name for name in self._student.views if name in spec.views]):
            raise InputError(f"{os.fspath(run)} learned {learned.id}, which is not this table's game.")

    def choose(self, decision: Decision, first: bool) -> int:
        """`first` is whether this is the seat's first decision of the game."""
        observation = blank_observation(self._student.spec, 1)
        record_decision(decision, observation, 0)
        observation.first[0] = first
        return int(self._at_seat(decision.seat).act(observation, self._generator)[0])

    def bet(self, state: State, first: bool) -> int:
        assert self.poker
        return legal_actions(state)[self.choose(self.poker.read(state), first)]


class RLCardAgent:
    """For `env.set_agents`. It samples its policy, from only the state that rlcard hands to a player."""

    use_raw = False

    def __init__(
        self, run: str | os.PathLike[str], env: Any, seed: int | None = None, *, trust_code: bool = False
    ) -> None:
        from .rlcard_game import RLCardGame

        self._game = RLCardGame(env)
        self._table = _Table(run, seed, self._game.spec, env, trust_code)

    def step(self, state: State) -> int:
        player = self._game.rlcard.get_player_id()
        first = all(actor != player for actor, _ in self._game.rlcard.action_recorder)
        if self._table.poker:
            return self._table.bet(state, first)
        return self._table.choose(self._game.read(state, player), first)

    def eval_step(self, state: State) -> tuple[int, dict[str, Any]]:
        return self.step(state), {}


class PettingZooAgent:
    """For a loop over `env.agent_iter()`. It can play any of the agents, or all of them."""

    def __init__(
        self, run: str | os.PathLike[str], env: Any, seed: int | None = None, *, trust_code: bool = False
    ) -> None:
        from .pettingzoo_game import PettingZooGame

        config = open_run(run).config
        views = None if config.env.plays_hands else config.student.view
        self._env, self._game = env, PettingZooGame(env, views, getattr(config.env, "flatten", False))
        self._table = _Table(run, seed, self._game.spec, self._game.rlcard, trust_code)
        self._playing: set[str] = set()

    def act(self) -> int | None:
        """The action of the agent whose turn it is, or None if that agent is done."""
        agent = self._env.agent_selection
        if self._game.is_done(agent):
            self._playing.discard(agent)
            return None
        first, self._playing = agent not in self._playing, self._playing | {agent}
        if self._table.poker:
            return self._table.bet(self._game.rlcard.get_state(self._game.rlcard.get_player_id()), first)
        decision = self._game.observe()
        return self._game.actions[decision.seat][self._table.choose(decision, first)]

    def reset(self) -> None:
        """Forget the game. A student with memory needs this only if `act` was not called at its end."""
        self._playing = set()
