"""The games of rlcard and PettingZoo. This file holds the settings, which load without either library."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from teacher_student.environment import Environment, EnvSettings
from teacher_student.errors import InputError
from teacher_student.settings import Count

from ..poker import LeducRLCardSettings, LimitHoldemSettings

if TYPE_CHECKING:
    from teacher_student.game_tree import GameTree

    from .batch import Game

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

    takes_argument = True

    @abstractmethod
    def open_game(self, name: str) -> "Game":
        """One copy, as the library shows it."""

    def build(self, count: int, views: Sequence[str] | None) -> Environment:
        from .batch import Batch

        library, _, name = self.id.partition(":")
        try:
            games = [self.open_game(name) for _ in range(count)]
        except ModuleNotFoundError as error:
            raise InputError(
                f"{self.id} needs the module {error.name}. In a checkout, run: pip install '.[{library}]'"
            ) from None
        if self.plays_hands:
            from .poker import PokerGame

            return Batch([PokerGame(game) for game in games], views)
        return Batch(games, views)

    @property
    def plays_hands(self) -> bool:
        return _poker_name(self.id) is not None

    def game_tree(self) -> "GameTree | None":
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

    def open_game(self, name: str) -> "Game":
        from .rlcard_game import RLCardGame, make_rlcard

        return RLCardGame(make_rlcard(name))


class PettingZooSettings(AdapterSettings):
    """A turn-based game of PettingZoo, as in "pettingzoo:classic/leduc_holdem-v4". Views: as for rlcard."""

    def open_game(self, name: str) -> "Game":
        from .pettingzoo_game import PettingZooGame, make_pettingzoo

        return PettingZooGame(make_pettingzoo(name))
