"""Environments of Gymnasium, PettingZoo and rlcard. This file has the settings, which load without them."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, field_validator, model_validator

from teacher_student.configuring.imports import anchored
from teacher_student.configuring.registry import env_factory
from teacher_student.configuring.signatures import signature_of
from teacher_student.environment import Environment, EnvSettings, EnvSpec
from teacher_student.errors import InputError, needing
from teacher_student.settings import Count, Whole
from teacher_student.stepping.parallel import seconds_per_step

from ..poker import LeducRLCardSettings, LimitHoldemSettings
from .batch import Batch, Game

if TYPE_CHECKING:
    from teacher_student.game_tree import GameTree

_SLOW_STEP = 4e-5  # seconds; below it, passing orders costs about what a second core gains
# rlcard's name for each poker game, by the id that plays it, less any version.
_POKER = {
    "rlcard:leduc-holdem": "leduc-holdem",
    "rlcard:limit-holdem": "limit-holdem",
    "rlcard:no-limit-holdem": "no-limit-holdem",
    "pettingzoo:classic/leduc_holdem": "leduc-holdem",
    "pettingzoo:classic/texas_holdem": "limit-holdem",
    "pettingzoo:classic/texas_holdem_no_limit": "no-limit-holdem",
}


def _poker_name(id: str) -> str | None:
    return _POKER.get(id.partition("-v")[0])


class AdapterSettings(EnvSettings):
    count: Count = Field(default_factory=lambda given: 512 if _poker_name(given.get("id", "")) else 16)
    """Copies that are stepped together. Default: 512 for poker, else 16."""
    workers: Whole = 0
    """Processes that step them, this one included; 0 for one per core if a step takes over 40 µs."""
    time_limit: Count = 100_000
    """Steps after which an episode is truncated, if it has not ended by itself."""

    takes_argument = True

    @abstractmethod
    def open_game(self, views: Sequence[str] | None) -> Game:
        """One copy, as the library shows it. It offers at least these views, if it has them."""

    def build(self, count: int, views: Sequence[str] | None) -> Environment:
        return Batch([self._open(views) for _ in range(count)], views, self.time_limit)

    def describe(self, named: Sequence[str] = ()) -> EnvSpec:
        with closing(self._open(named)) as game:
            return game.spec

    def gains_from_workers(self, views: Sequence[str] | None) -> bool:
        with closing(self.build(1, views)) as env:
            return seconds_per_step(env) > _SLOW_STEP

    def _open(self, views: Sequence[str] | None) -> Game:
        if not self.plays_hands:
            return self.open_game(views)
        from .poker import PokerGame

        return PokerGame(self.open_game(None))

    @property
    def plays_hands(self) -> bool:
        return _poker_name(self.id) is not None

    def game_tree(self) -> GameTree | None:
        return self.for_scoring().game_tree() if _poker_name(self.id) == "leduc-holdem" else None

    def for_scoring(self) -> EnvSettings:
        match _poker_name(self.id):
            case "leduc-holdem":
                return LeducRLCardSettings(id="leduc-rlcard")
            case "limit-holdem":
                return LimitHoldemSettings(id="limit-holdem")
            case "no-limit-holdem":
                return RLCardSettings(id="rlcard:no-limit-holdem")
        return self


class RLCardSettings(AdapterSettings):
    """Any game of rlcard, as in "rlcard:uno". Views: observation; in poker also opponent and state."""

    def open_game(self, views: Sequence[str] | None) -> Game:
        with needing("rlcard", "This game"):
            from .rlcard_game import RLCardGame, make_rlcard

        return RLCardGame(make_rlcard(self.id.partition(":")[2]))


class TaskSettings(AdapterSettings):
    """For whatever shows itself in Gymnasium's spaces."""

    arguments: dict[str, Any] = {}
    """Keyword arguments for whatever makes the environment."""
    flatten: bool = False
    """Give images as plain vectors too."""

    @model_validator(mode="after")
    def _poker_keeps_its_rules(self) -> Self:
        if self.arguments and self.plays_hands:
            raise ValueError("poker takes no env.arguments, because its views are made for its usual rules.")
        return self

    @abstractmethod
    def make(self) -> Any:
        """A Gymnasium or PettingZoo environment."""

    def for_watching(self) -> EnvSettings:
        """It draws itself if it says that it can, and takes a `render_mode`."""
        from .views import RENDER_MODES

        if self.plays_hands:
            return self.for_scoring()
        with closing(self.make()) as env:
            modes = [mode for mode in RENDER_MODES if mode in env.metadata.get("render_modes", ())]
        if not modes or not self._takes("render_mode"):
            return self
        return self.model_copy(update={"arguments": self.arguments | {"render_mode": modes[0]}})

    def _takes(self, argument: str) -> bool:
        return True

    def open_game(self, views: Sequence[str] | None) -> Game:
        import gymnasium

        from .gymnasium_game import GymnasiumGame

        env = self.make()
        if isinstance(env, gymnasium.Env):
            return GymnasiumGame(env, views, self.flatten)
        if not hasattr(env, "agent_iter"):
            raise InputError(
                f"{self.id} should give a Gymnasium environment or a turn-based (AEC) PettingZoo one, "
                f"but gave {type(env).__module__}.{type(env).__name__}."
            )
        from .pettingzoo_game import PettingZooGame

        return PettingZooGame(env, views, self.flatten)


class GymnasiumSettings(TaskSettings):
    """Any Gymnasium environment with discrete actions, as in "gymnasium:CartPole-v1"."""

    def make(self) -> Any:
        from .gymnasium_game import make_gymnasium

        return make_gymnasium(self.id.partition(":")[2], self.arguments)

    @property
    def named_code(self) -> str | None:
        # Some of Gymnasium's environments take another's id as an argument.
        ids = [self.id.partition(":")[2], *self.arguments.values()]
        return next((id.rpartition(":")[0] for id in ids if isinstance(id, str) and ":" in id), None)


class PettingZooSettings(TaskSettings):
    """A turn-based game of PettingZoo, as in "pettingzoo:classic/leduc_holdem-v4"."""

    def make(self) -> Any:
        with needing("pettingzoo", "This game"):
            from .pettingzoo_game import make_pettingzoo

        return make_pettingzoo(self.id.partition(":")[2], self.arguments)


class FactorySettings(TaskSettings):
    """What a function or class makes. It is named as "file.py:name", "module:name", or by an entry point."""

    @field_validator("id")
    @classmethod
    def _in_full(cls, id: str) -> str:
        return anchored(id)  # so that a run finds it from any working directory

    def make(self) -> Any:
        factory = env_factory(self.id)
        try:
            signature_of(factory).bind(**self.arguments)
        except TypeError as error:
            raise InputError(
                f"Cannot call {self.id} with env.arguments = {self.arguments}: {error}."
            ) from None
        return factory(**self.arguments)

    def _takes(self, argument: str) -> bool:
        return argument in signature_of(env_factory(self.id)).parameters

    @property
    def named_code(self) -> str | None:
        return self.id if ":" in self.id else None
