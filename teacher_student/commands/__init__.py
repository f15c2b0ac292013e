"""The command line. Each command imports the library only when it runs, so that `--help` is instant."""

import click

from ..errors import InputError, TrainingError
from .compare import compare
from .evaluate import evaluate
from .export import export
from .fit import fit
from .label import label
from .listing import list_names
from .play import play
from .plot import plot
from .reproduce import reproduce
from .resume import resume
from .show import show
from .sweep import sweep
from .train import train
from .watch import watch


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except (InputError, TrainingError) as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt as interrupt:
            click.echo(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]), err=True)
            context.exit(130)
        except SystemExit as termination:
            if notes := getattr(termination, "__notes__", []):
                click.echo(" ".join(["Terminated.", *notes]), err=True)
            raise


@click.group(
    cls=_Commands,
    commands=[
        *(train, resume, evaluate, watch, play, plot, export, label, fit),
        *(sweep, compare, reproduce, list_names, show),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="teacher-student")
def main() -> None:
    """A teacher turns experience into targets, and a student learns them from what it alone can see.

    Start with: teacher-student train pong-privileged
    """
