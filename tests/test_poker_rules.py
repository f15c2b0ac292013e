"""The engine against outside ones, hand by hand. `pytest --hands 100000` makes it thorough."""

from itertools import product

import numpy as np
import pyspiel
import pytest
import rlcard
from helpers import reset_all
from teacher_student.envs.adapters.poker import RULES, PokerGame
from teacher_student.envs.adapters.rlcard_game import RLCardGame
from teacher_student.envs.poker.betting import HAND, begin, bet_after
from teacher_student.envs.poker.engine import Poker
from teacher_student.envs.poker.rules import CALL, FOLD, RAISE

from teacher_student import InputError, make_env


def bold_actions(mask, random):
    """Seldom a fold, so that hands go deep."""
    weights = mask * random.exponential(size=mask.shape)
    weights[..., FOLD] *= 0.3
    return weights.argmax(-1)


def played_hands(id, count, settings=None):
    """For each random hand: its cards, each turn's seat, bets on offer and action, and its rewards."""
    env, random = make_env(id, count, settings=settings), np.random.default_rng(0)
    observation, turns, total = reset_all(env), [[] for _ in range(count)], 0
    while env.hands["live"].any():
        actions = bold_actions(observation.mask, random)
        for index in np.flatnonzero(env.hands["live"]):
            legal = np.flatnonzero(observation.mask[index]).tolist()
            bets = {action: bet_after(env.hands[index], env.rules, action) for action in legal}
            turns[index].append((observation.seat[index], bets, actions[index]))
        observation, rewards, *_ = env.step(actions)
        total = total + rewards
    return zip(env.hands, turns, total.tolist(), strict=True)


def deal_from(cards, state):
    while state.is_chance_node():
        state.apply_action(next(cards))


@pytest.mark.parametrize(("id", "suits"), [("kuhn", 1), ("leduc", 2)])
def test_small_games_match_openspiel(id, suits, hands):
    game = pyspiel.load_game(f"{id}_poker")
    for hand, turns, rewards in played_hands(id, hands):
        cards = (card % 16 * suits + card // 16 for card in [*hand["hole"][:, 0], hand["board"][0]])
        state = game.new_initial_state()
        for seat, bets, action in turns:
            deal_from(cards, state)
            theirs = dict(zip(bets, state.legal_actions(), strict=True))  # Kuhn has only pass and bet
            assert state.current_player() == seat
            assert id == "kuhn" or list(bets) == state.legal_actions()
            state.apply_action(theirs[action])
        assert state.is_terminal()
        assert state.returns() == rewards


@pytest.mark.parametrize(("stack", "sizes"), [(100, [0.5, 1]), (20, [0.1, 0.25, 0.3, 2]), (3, [])])
def test_no_limit_matches_universal_poker(stack, sizes, hands):
    game = pyspiel.load_game(
        "universal_poker(betting=nolimit,bettingAbstraction=fullgame,numPlayers=2,numRounds=4,blind=1 2,"
        "firstPlayer=1 2 2 2,numSuits=4,numRanks=13,numHoleCards=2,numBoardCards=0 3 1 1,"
        f"stack={2 * stack} {2 * stack})"
    )
    for hand, turns, rewards in played_hands("nolimit-holdem", hands, {"stack": stack, "bet_sizes": sizes}):
        cards = (card % 16 * 4 + card // 16 for card in [*hand["hole"].ravel(), *hand["board"]])
        state = game.new_initial_state()
        for seat, bets, action in turns:
            deal_from(cards, state)
            legal = state.legal_actions()  # fold, call, then every total that may be raised to
            raises = [total for total in legal if total >= RAISE]
            wanted = [bets[CALL] + int(2 * bets[CALL] * size + 0.5) for size in sizes] + [2 * stack]
            offered = (
                sorted({int(np.clip(total, raises[0], raises[-1])) for total in wanted}) if raises else []
            )
            assert state.current_player() == seat
            assert [each if each < RAISE else bets[each] for each in bets] == legal[
                : len(legal) - len(raises)
            ] + offered
            state.apply_action(action if action < RAISE else bets[action])
        deal_from(cards, state)
        assert state.is_terminal()
        assert state.returns() == [2 * reward for reward in rewards]


def rlcard_deal(game, rules):
    """A fresh hand of ours with the cards of rlcard's, including those still in its deck."""
    ranks = "JQK" if rules.hole_cards == 1 else "23456789TJQKA"
    first, hands = game.game_pointer, np.zeros(1, HAND)
    holes = np.ravel([game.players[first].hand, game.players[1 - first].hand])
    cards = [
        16 * "SHDC".index(card.suit) + ranks.index(card.rank) for card in [*holes, *game.dealer.deck[::-1]]
    ]
    hands[0]["hole"][:, : rules.hole_cards] = np.reshape(cards[: len(holes)], (2, -1))
    hands[0]["board"][: rules.board[-1]] = cards[len(holes) :][: rules.board[-1]]
    begin(hands[0], rules)
    return hands


@pytest.mark.parametrize("name", ["leduc-holdem", "limit-holdem"])
def test_limit_games_match_rlcard_and_the_adapter_gives_the_same_views(name, hands):
    theirs, ours = PokerGame(RLCardGame(rlcard.make(name))), Poker(RULES[name], 1)
    random = np.random.default_rng(0)
    for seed in range(hands):
        theirs.reset(seed)
        observation, over = ours.show(rlcard_deal(theirs.rlcard.game, ours.rules)), False
        first = theirs.rlcard.get_player_id()
        while not over:
            views, legal, seat = theirs.observe()
            assert observation.seat[0] == seat == (theirs.rlcard.get_player_id() != first)
            assert np.flatnonzero(observation.mask[0]).tolist() == sorted(legal)
            assert observation.views["state"].tobytes() == views["state"].tobytes()
            actions = bold_actions(observation.mask, random)
            observation, rewards, (over,), _ = ours.step(actions)
            assert theirs.step(actions[0]) == (rewards[0].tolist(), over, False)


def test_no_limit_has_room_for_its_longest_round():
    for stack, smallest in product([2, 3, 20, 100, 1000], [0.1, 0.33, 0.5, 3.0]):
        for opening in ([], [CALL], [CALL, CALL, CALL]):
            env = make_env("nolimit-holdem", settings={"stack": stack, "bet_sizes": [smallest]})
            observation, waiting = reset_all(env), list(opening)
            while env.hands["live"][0]:
                raises = np.flatnonzero(observation.mask[0, RAISE:]) + RAISE
                observation = env.step(np.array([waiting.pop() if waiting else [*raises, CALL][0]]))[0]
            assert env.hands["spent"].tolist() == [[2 * stack] * 2]
            assert env.hands["lengths"].max() <= env.rules.slots <= HAND["history"].shape[1]


@pytest.mark.parametrize("id", ["leduc", "rlcard:no-limit-holdem", "pettingzoo:classic/leduc_holdem-v4"])
@pytest.mark.parametrize("action", [-1, 7])
def test_an_illegal_action_is_refused(id, action):
    env = make_env(id)
    reset_all(env)
    with pytest.raises(ValueError, match="illegal"):
        env.step(np.array([action]))


def test_a_bet_size_must_be_positive():
    with pytest.raises(InputError, match="bet_sizes"):
        make_env("nolimit-holdem", settings={"bet_sizes": [0]})
