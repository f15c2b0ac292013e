"""Scores a saved run on episodes that training never saw."""

import logging
import math
import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..configuring.references import check_trust
from ..errors import InputError, unknown
from ..game_tree import exploitability
from ..hands import as_player
from ..rollout import Actor
from ..runs.folder import Run, load, load_roles, open_run
from ..stepping.checks import Checked
from ..stepping.parallel import open_env
from .episodes import half_interval, play_episodes
from .matches import Opponent, play_match, random_opponent

_EPISODES, _HANDS = 30, 10_000
_MOST_COPIES = 512  # so that a match does not depend on the size of training's batches


@dataclass(frozen=True)
class Evaluation:
    role: str
    return_mean: float
    return_ci95: float | None  # half the width of the 95% interval of the mean; None for one episode
    episodes: int
    env_steps: int  # taken in training
    earlier_steps: int  # taken by the runs and data sets that it learned from
    train_seconds: float


@dataclass(frozen=True)
class SoloEvaluation(Evaluation):
    returns: list[float]


@dataclass(frozen=True)
class MatchEvaluation(Evaluation):
    against: str


@dataclass(frozen=True)
class PokerEvaluation(MatchEvaluation):
    mbb_per_hand: float
    mbb_ci95: float | None
    hands: int  # played in training
    exploitability: float | None  # where it can be computed exactly


def evaluate(
    run: str | os.PathLike[str],
    *,
    role: str = "student",
    against: str | os.PathLike[str] | None = None,
    episodes: int | None = None,
    seed: int = 0,
    trust_code: bool = False,
) -> Evaluation:
    """Play whole episodes with one role alone, sampling its policy. Only the players' views are produced.

    In a game, the other seats go to `against`: the name of an opponent ("random" by default), or another run.
    Code that the run folder names is imported only with `trust_code`.
    """
    if role not in ("student", "teacher"):
        raise unknown("role", role, ["student", "teacher"])
    if (episodes is not None and episodes < 1) or seed < 0:
        raise InputError(f"episodes must be 1 or more, and seed 0 or more (got {episodes} and {seed}).")
    opened = open_run(run)
    config = opened.config
    check_trust([config.env.named_code], run, trust_code)
    actor = load(run, trust_code=trust_code) if role == "student" else load_roles(run, trust_code)[1]
    if not isinstance(actor, Actor):
        raise InputError(f"The {config.teacher.name} teacher has no policy of its own to score.")
    if not opened.finished:
        logging.getLogger(__package__).warning(
            "%s is not finished: this is its last checkpoint.", opened.path
        )
    views = config.student.view if role == "student" else config.views
    if opened.spec.seats > 1:
        return _evaluate_match(opened, role, actor, views, against or "random", episodes, seed, trust_code)
    if against is not None:
        raise InputError(f"{config.env.id} has one player, so there is no seat for an opponent.")
    episodes = episodes or _EPISODES
    with closing(open_env(config.env, min(episodes, config.env.count), views)) as env:
        returns = play_episodes(env, actor, episodes, seed)
    mean, interval = float(returns.mean()), half_interval(returns)
    training = opened.env_steps, opened.earlier_steps, opened.train_seconds
    return SoloEvaluation(role, mean, interval, episodes, *training, returns.tolist())


def _evaluate_match(
    run: Run,
    role: str,
    actor: Actor,
    views: list[str],
    against: str | os.PathLike[str],
    episodes: int | None,
    seed: int,
    trust_code: bool,
) -> MatchEvaluation:
    game, seats = run.config.env.for_scoring(), run.spec.seats
    opponent, opponents_views = _find_opponent(run, against, trust_code)
    deals = math.ceil((episodes or (_HANDS if game.plays_hands else _EPISODES)) / seats)
    with closing(game.build(min(deals, _MOST_COPIES), [*views, *opponents_views])) as env:
        scores = play_match(env if game.plays_hands else Checked(env, game.id), actor, opponent, deals, seed)
    mean, interval = float(scores.mean()), half_interval(scores)
    training = run.env_steps, run.earlier_steps, run.train_seconds
    match = role, mean, interval, deals * seats, *training, os.fspath(against)
    if not game.plays_hands:
        return MatchEvaluation(*match)
    tree = game.game_tree()
    exact = exploitability(tree, tree.policy_of(actor)) if tree else None
    return PokerEvaluation(*match, 1000 * mean, interval and 1000 * interval, run.hands, exact)


def _find_opponent(run: Run, against: str | os.PathLike[str], trust_code: bool) -> tuple[Opponent, list[str]]:
    """An opponent, and the views that it needs."""
    game = run.config.env.for_scoring()
    named = {"random": random_opponent, **game.opponents()}
    if isinstance(against, str) and against in named:
        return named[against], []
    if not Path(against).exists() and len(Path(against).parts) == 1:
        raise unknown("opponent", os.fspath(against), named)
    theirs = open_run(against).config.env.for_scoring()
    mine, others = (each.model_dump(exclude={"count", "workers"}) for each in (game, theirs))
    if mine != others:
        raise InputError(f"{os.fspath(against)} learned another game: it has {others}, and this run {mine}.")
    student = load(against, trust_code=trust_code)
    return lambda *_: as_player(student), student.views
