import json

import click

from .options import trust_option


@click.command("eval")
@click.argument("run")
@click.option("--role", type=click.Choice(["student", "teacher"]), default="student", help="Who plays.")
@click.option("--against", metavar="NAME|RUN", help="The opponent in a game.  [default: random]")
@click.option(
    "--episodes", metavar="N", type=int, help="Whole episodes to play.  [default: 30; 10,000 hands]"
)
@click.option("--seed", metavar="N", default=0, show_default=True, help="Picks the episodes.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@trust_option
def evaluate(
    run: str, role: str, against: str | None, episodes: int | None, seed: int, as_json: bool, trust_code: bool
) -> None:
    """Score a run's student alone, on episodes that training never saw.

    Poker has the opponents random, always-call, always-raise, equity and lbr (local best response). Hold'em
    adds lbr-late, and limit hold'em rlcard-rule.
    """
    from .. import evaluation

    result = evaluation.evaluate(
        run, role=role, against=against, episodes=episodes, seed=seed, trust_code=trust_code
    )
    if as_json:
        click.echo(json.dumps(vars(result)))
        return
    poker = result if isinstance(result, evaluation.PokerEvaluation) else None
    scale, digits, unit, episode = (1000, 0, " mbb/hand", "hand") if poker else (1, 2, "", "episode")
    played = f"{result.episodes:,} {episode}{'s' * (result.episodes > 1)}"
    spread = f"{unit} in {played}"
    if result.return_ci95 is not None:
        spread = f" ± {scale * result.return_ci95:.{digits}f}{unit} (95% interval, {played})"
    rival = f" against {result.against}" if isinstance(result, evaluation.MatchEvaluation) else ""
    training = f"{poker.hands:,} hands" if poker and poker.hands else f"{result.env_steps:,} steps"
    if result.earlier_steps:
        training += f" (and {result.earlier_steps:,} steps before this run)"
    click.echo(
        f"The {role} scores {scale * result.return_mean:+.{digits}f}{spread}{rival}, "
        f"after {training} and {result.train_seconds:,.0f} s of training."
    )
    if poker and poker.exploitability is not None:
        click.echo(f"Its exploitability is {poker.exploitability:.4f} per hand (exact, NashConv / 2).")
