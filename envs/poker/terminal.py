"""Heads-up poker between a person at the terminal and a student."""

import secrets

import click
import numpy as np
import torch

from teacher_student import distributions
from teacher_student.environment import Array, Observation
from teacher_student.hands import Player, as_player, either, play_out
from teacher_student.policy import Policy
from teacher_student.seeds import derive_seed, episode_seeds

from .engine import Poker
from .rules import CALL, FOLD, RAISE, Rules
from .words import action_in_words, board_in_words, chips, hole_in_words


class _Leaves(Exception):
    pass


def play_at_terminal(rules: Rules, student: Policy, hands: int | None, seed: int | None) -> None:
    """The two change seats after each hand."""
    seed = secrets.randbits(62) if seed is None else seed
    table, score, played = _Table(Poker(rules, 1, student.views), student), 0.0, 0
    generator = torch.Generator().manual_seed(derive_seed(seed, "evaluation actions"))
    unit = "antes" if rules.blinds[0] == rules.blinds[1] else "big blinds"
    click.echo(f"Amounts are in {unit}. Type a choice's letter or its word, or q to quit.")
    if student.views != ["observation"]:
        click.echo("This student was trained to see your cards, and it does.")
    try:
        while played != hands:
            click.echo(f"\nHand {played + 1}. You act {['first', 'second'][played % 2]}.")
            won = table.play_hand(
                played % 2, episode_seeds(seed, "evaluation", np.array([played])), generator
            )
            score, played = score + won, played + 1
            outcome = f"You {'win' if won > 0 else 'lose'} {abs(won):g}" if won else "The pot is split"
            click.echo(f"  {outcome}. Your score: {score:+g}.")
    except _Leaves, click.Abort:
        click.echo()
    click.echo(f"\nYour score is {score:+g} {unit}, after {played} hand{'s' * (played != 1)}.")


class _Table:
    def __init__(self, env: Poker, student: Policy) -> None:
        self._env, self._rules, self._student = env, env.rules, as_player(student)
        self._words: list[str] = []  # for each action of the decision under way

    def play_hand(self, seat: int, seeds: Array, generator: torch.Generator) -> float:
        rules, hand = self._rules, self._env.hands[0]
        choose: Player = either(self._ask, self._student, lambda _, seen: seen.seat == seat)

        def player(copies: Array, seen: Observation[Array]) -> torch.Tensor:
            self._words = [action_in_words(hand, rules, action) for action in range(rules.actions)]
            return choose(copies, seen)

        for turn in play_out(self._env, seeds, player, generator):
            if turn.observation.seat[0] != seat:
                click.echo(f"  Student: {self._words[turn.actions[0]]}")
        if not hand["folded"]:
            yours, theirs = (hole_in_words(hand, rules, each) for each in (seat, 1 - seat))
            click.echo(_coloured(f"  Showdown: your {yours} against {theirs}{self._board()}"))
        return float(turn.rewards[0, seat])

    def _ask(self, _: Array, __: Observation[Array]) -> torch.Tensor:
        rules, hand = self._rules, self._env.hands[0]
        sizes = [action for action in range(RAISE, rules.actions) if self._words[action]]
        keys = {"f": FOLD, "c": CALL} | {
            f"r{number}" if sizes[1:] else "r": size for number, size in enumerate(sizes, 1)
        }
        keys = {key: action for key, action in keys.items() if self._words[action]}
        # A word stands for its action, or for the smallest of those that share it.
        answers = {self._words[action].split()[0]: action for action in reversed(keys.values())} | keys
        answers |= {"r": sizes[0]} if sizes else {}
        pot = chips(hand["spent"].sum(), rules)
        click.echo(
            _coloured(f"  You have {hole_in_words(hand, rules, hand['seat'])}{self._board()}; pot {pot}")
        )
        menu = "  " + "  ".join(f"[{key}] {self._words[action]}" for key, action in keys.items())
        while (answer := click.prompt(menu, prompt_suffix=" > ").strip().lower()) not in answers:
            if answer in ("q", "quit"):
                raise _Leaves
            click.echo(f"  Choose from {', '.join(keys)}, or q to quit.")
        return distributions.logits_of(torch.eye(rules.actions)[None, answers[answer]])

    def _board(self) -> str:
        board = board_in_words(self._env.hands[0], self._rules)
        return f", on the board {board}" if board else ""


def _coloured(text: str) -> str:
    return text.translate({ord(suit): click.style(suit, fg="red") for suit in "♥♦"})
