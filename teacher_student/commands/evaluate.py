import json

import click


@click.command("eval")
@click.argument("run")
@click.option("--role", type=click.Choice(["student", "teacher"]), default="student", help="Who plays.")
@click.option("--episodes", metavar="N", default=30, show_default=True, help="Whole episodes to play.")
@click.option("--seed", metavar="N", default=0, show_default=True, help="Picks the episodes.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(run: str, role: str, episodes: int, seed: int, as_json: bool) -> None:
    """Score a run's student alone, on episodes that training never saw."""
    from .. import evaluation

    result = evaluation.evaluate(run, role=role, episodes=episodes, seed=seed)
    if as_json:
        click.echo(json.dumps(vars(result)))
        return
    spread = "in 1 episode"
    if result.return_ci95 is not None:
        spread = f"± {result.return_ci95:.2f} (95% interval, {result.episodes:,} episodes)"
    click.echo(
        f"The {role} scores {result.return_mean:+.2f} {spread}, "
        f"after {result.env_steps:,} steps and {result.train_seconds:,.0f} s of training."
    )
