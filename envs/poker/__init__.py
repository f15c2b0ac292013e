"""Two-player poker. Views: observation (the player's), opponent (the other hand), state (both)."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, field_validator

from teacher_student.environment import Environment, EnvSettings
from teacher_student.settings import Count

from .rules import KUHN, LEDUC, LEDUC_RLCARD, LIMIT_HOLDEM, MOST_SIZES, Rules, no_limit_holdem

if TYPE_CHECKING:
    from teacher_student.evaluation.matches import Opponent
    from teacher_student.game_tree import GameTree
    from teacher_student.policy import Policy


class PokerSettings(EnvSettings):
    """The engine is imported only to play, so that listing the games waits for neither Numba nor torch."""

    count: Count = 512
    """Hands that are played together, between one update and the next."""

    game: ClassVar[Rules]

    @property
    def rules(self) -> Rules:
        return self.game

    @property
    def plays_hands(self) -> bool:
        return True

    def build(self, count: int, views: Sequence[str] | None) -> Environment:
        from .engine import Poker

        return Poker(self.rules, count, views)

    def game_tree(self) -> GameTree | None:
        from .tree import build_tree

        return build_tree(self.rules) if self.rules.hole_cards == 1 else None

    def opponents(self) -> Mapping[str, Opponent]:
        from .opponents import opponents_for

        return opponents_for(self.rules)

    def play_at_terminal(self, student: Policy, hands: int | None, seed: int | None) -> None:
        from .terminal import play_at_terminal

        play_at_terminal(self.rules, student, hands, seed)


class KuhnSettings(PokerSettings):
    """Kuhn poker: three cards, and one bet."""

    game = KUHN


class LeducSettings(PokerSettings):
    """Leduc hold'em, by the rules that published figures use."""

    game = LEDUC


class LeducRLCardSettings(PokerSettings):
    """Leduc hold'em as rlcard plays it, with blinds: another game than `leduc`."""

    game = LEDUC_RLCARD


class LimitHoldemSettings(PokerSettings):
    """Heads-up limit Texas hold'em, as rlcard plays it."""

    game = LIMIT_HOLDEM


class NoLimitHoldemSettings(PokerSettings):
    """Heads-up no-limit Texas hold'em, with a chosen set of bet sizes."""

    stack: Annotated[Count, Field(ge=2, le=1000)] = 100
    """Each player's chips at the start of every hand, in big blinds."""
    bet_sizes: Annotated[list[Annotated[float, Field(ge=0.1, le=1000)]], Field(max_length=MOST_SIZES)] = [
        0.5,
        1.0,
    ]
    """Bets and raises, as fractions of the pot after calling. All-in is always offered as well."""

    @field_validator("bet_sizes")
    @classmethod
    def _in_order(cls, sizes: list[float]) -> list[float]:
        return sorted(set(sizes))

    @property
    def rules(self) -> Rules:
        return no_limit_holdem(self.stack, self.bet_sizes)
