import json

import click

import teacher_student


@click.command("list")
@click.argument("kind", type=click.Choice(["presets", "teachers", "envs"]))
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of objects.")
def list_names(kind: str, as_json: bool) -> None:
    """List the presets, teachers or environments."""
    entries = getattr(teacher_student, f"list_{kind}")()
    if as_json:
        click.echo(json.dumps(entries))
        return
    width = max(len(entry["name"]) for entry in entries)
    for entry in entries:
        click.echo(f"{entry['name']:<{width}}  {entry['summary']}")
