import click

from .options import trust_option


@click.command()
@click.argument("run")
@click.option("--format", required=True, type=click.Choice(["table", "chart"]), help="JSON, or a picture.")
@click.option("-o", "--out", "file", required=True, metavar="FILE", help="A new file.")
@trust_option
def export(run: str, format: str, file: str, trust_code: bool) -> None:
    """Write the student's whole strategy for a small poker game."""
    from ..runs.export import export

    export(run, file, format=format, trust_code=trust_code)
    click.echo(f"Wrote {file}.")
