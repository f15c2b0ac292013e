import click

from .options import trust_option


@click.command()
@click.argument("run")
@click.option("--format", required=True, type=click.Choice(["onnx", "table", "chart"]), help="What to write.")
@click.option("-o", "--out", "file", required=True, metavar="FILE", help="A new file.")
@trust_option
def export(run: str, format: str, file: str, trust_code: bool) -> None:
    """Write the student as an ONNX model, or its strategy in a small poker game as JSON or a picture."""
    from ..runs.export import export

    export(run, file, format=format, trust_code=trust_code)
    click.echo(f"Wrote {file}.")
