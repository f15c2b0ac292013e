"""Hand ranking, dealing, and what each view shows."""

from itertools import combinations

import numpy as np
import pytest
from helpers import random_actions, reset_all
from hypothesis import given, settings
from hypothesis import strategies as st
from pokerkit import StandardHighHand
from scipy.stats import chisquare
from teacher_student.envs.poker.betting import rate_cards
from teacher_student.envs.poker.cards import deck, hand_strength, showdown
from teacher_student.envs.poker.engine import Poker
from teacher_student.envs.poker.equity import equity_against_any
from teacher_student.envs.poker.rules import LIMIT_HOLDEM

from teacher_student import make_env

DECK = deck(LIMIT_HOLDEM).tolist()
# Small decks make the rare hands common.
DEALS = st.sampled_from(
    [DECK, DECK[:16], DECK[:16] + DECK[-4:], [card for card in DECK[:28] + DECK[-4:] if card < 32]]
).flatmap(st.permutations)
GAMES = ["kuhn", "leduc", "leduc-rlcard", "limit-holdem", "nolimit-holdem"]


def bits(cards):
    return sum(1 << card for card in cards)


def pokerkit_hand(cards):
    return StandardHighHand.from_game(
        "".join("23456789TJQKA"[card % 16] + "shdc"[card // 16] for card in cards)
    )


@given(DEALS)
@settings(max_examples=400)
def test_showdowns_match_pokerkit(cards):
    own, other, board = cards[:2], cards[2:4], cards[4:9]
    mine, theirs = pokerkit_hand(own + board), pokerkit_hand(other + board)
    assert showdown(bits(own), bits(other), bits(board)) == (mine > theirs) - (mine < theirs)


@given(DEALS, st.integers(3, 5))
def test_hand_strength_equals_the_count_over_every_other_hand(cards, showing):
    own, board = cards[:2], cards[2 : 2 + showing]
    others = combinations(set(DECK) - {*own, *board}, 2)
    edge = np.mean([showdown(bits(own), bits(other), bits(board)) for other in others])
    assert hand_strength(bits(own), bits(board)) == pytest.approx((1 + edge) / 2)


def test_aces_have_their_known_equity():
    assert equity_against_any(LIMIT_HOLDEM, bits(DECK[-2:]), 0, 5, 100_000, 0) == pytest.approx(
        0.852, abs=0.004
    )


def test_deals_are_uniform_and_repeat_no_card():
    env = make_env("limit-holdem", 50_000)
    reset_all(env)
    cards = np.concatenate([env.hands["hole"].reshape(-1, 4), env.hands["board"]], 1)
    assert (np.diff(np.sort(cards)) > 0).all()
    for column in cards.T:
        assert chisquare(np.bincount(column)[DECK]).pvalue > 1e-4


def random_decisions(id):
    env, random = make_env(id, 300), np.random.default_rng(0)
    observation = reset_all(env)
    while (live := env.hands["live"].copy()).any():
        yield env.rules, env.hands[live], observation.map(lambda array, live=live: array[live])
        observation = env.step(random_actions(observation.mask, random))[0]


@pytest.mark.parametrize("id", GAMES)
def test_a_players_view_owes_nothing_to_hidden_cards(id):
    random = np.random.default_rng(0)
    for rules, hands, seen in random_decisions(id):
        for hand in hands:
            showing, seat = rules.board[hand["round"]], hand["seat"]
            known = {*hand["hole"][seat, : rules.hole_cards], *hand["board"][:showing]}
            unseen = random.permutation([card for card in deck(rules) if card not in known])
            hand["hole"][1 - seat, : rules.hole_cards] = unseen[: rules.hole_cards]
            hand["board"][showing : rules.board[-1]] = unseen[rules.hole_cards :][: rules.board[-1] - showing]
            rate_cards(hand, rules)
        changed = Poker(rules, len(hands)).show(hands)
        assert np.array_equal(changed.views["observation"], seen.views["observation"])
        assert len(hands) < 30 or not np.array_equal(changed.views["opponent"], seen.views["opponent"])


@pytest.mark.parametrize("id", GAMES)
def test_a_players_view_has_perfect_recall(id):
    """Decisions look the same only with the same seat, ranks in the order dealt, and betting."""
    meanings = {}
    for rules, hands, seen in random_decisions(id):
        for hand, view in zip(hands, seen.views["observation"], strict=True):
            board = hand["board"][: rules.board[hand["round"]]] % 16
            hole = hand["hole"][hand["seat"], : rules.hole_cards] % 16
            meaning = (
                hand["seat"],
                sorted(hole),
                sorted(board[:3]),
                list(board[3:]),
                hand["history"].tobytes(),
            )
            assert meanings.setdefault(view.tobytes(), meaning) == meaning
