"""A hand of poker in words. Amounts are in big blinds, or antes, like all scores."""

from collections.abc import Sequence

from .betting import Hand, bet_after
from .rules import CALL, FOLD, RAISE, Rules

_RANKS, _SUITS = "23456789TJQKA", "♠♥♦♣"
_ROUNDS = {1: ["Betting"], 2: ["Round 1", "Round 2"], 4: ["Pre-flop", "Flop", "Turn", "River"]}


def cards_in_words(cards: Sequence[int], rules: Rules) -> str:
    ranks = _RANKS if rules.ranks == len(_RANKS) else "JQK"
    return " ".join(ranks[card % 16] + _SUITS[card // 16] for card in cards)


def hole_in_words(hand: Hand, rules: Rules, seat: int) -> str:
    return cards_in_words(hand["hole"][seat][: rules.hole_cards], rules)


def board_in_words(hand: Hand, rules: Rules) -> str:
    """What is showing. A showdown turns over the rest, after an early all-in."""
    round = hand["round"] if hand["live"] or hand["folded"] else -1
    return cards_in_words(hand["board"][: rules.board[round]], rules)


def action_in_words(hand: Hand, rules: Rules, action: int) -> str:
    """Empty if it is illegal."""
    own, bet = hand["spent"][hand["seat"]], hand["spent"][1 - hand["seat"]]
    if not (spent := bet_after(hand, rules, action)):
        return ""
    if action == FOLD:
        return "fold"
    if action == CALL:
        return f"call {chips(bet - own, rules)}" if own < bet else "check"
    if spent == rules.stack:
        return f"all-in {chips(spent - own, rules)}"
    return f"{'raise' if hand['raises'] or own < bet else 'bet'} {chips(spent - bet, rules)}"


def chips(count: int, rules: Rules) -> str:
    return f"{count / rules.blinds[1]:g}"


def table_in_words(hand: Hand, rules: Rules, seats: Sequence[int]) -> str:
    """The cards of these seats, and all that is public."""
    lines = [
        f"Seat {seat}: {hole_in_words(hand, rules, seat) if seat in seats else 'hidden'}" for seat in (0, 1)
    ]
    lines += [f"Board: {board_in_words(hand, rules) or 'none yet'}"] * (rules.rounds > 1)
    lines.append(f"Pot: {chips(hand['spent'].sum(), rules)}")
    for round, name in enumerate(_ROUNDS[rules.rounds][: hand["round"] + 1]):
        actions = hand["history"][round, : hand["lengths"][round]]
        lines.append(f"{name}: {' '.join('r' if action >= RAISE else 'c' for action in actions)}")
    return "\n".join(lines)
