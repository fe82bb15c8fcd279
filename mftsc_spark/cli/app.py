"""The commands. Each imports its work late, so that --help or a mistyped flag is answered at once."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mftsc_spark import __version__
from mftsc_spark.cli.editing import EDITS
from mftsc_spark.cli.options import options_of, settings_from
from mftsc_spark.cli.running import running
from mftsc_spark.errors import NO_SUPPORT, PlatformError, UserError
from mftsc_spark.settings.command_settings import (
    AssignSettings,
    ClusterSettings,
    EvaluateSettings,
    MineSettings,
    UpdateSettings,
)

if TYPE_CHECKING:
    from mftsc_spark.commands.publishing import Outcome

inputs_argument = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit status: 0 done, 2 the user can fix it, 1 anything else."""
    try:
        mftsc(arguments, prog_name="mftsc")
    except (UserError, PlatformError) as error:
        click.echo(f"Error: {''.join(c if c.isprintable() else ' ' for c in str(error))}", err=True)
        sys.exit(2 if isinstance(error, UserError) else 1)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def mftsc() -> None:
    """Find and name the topics in a pile of text, on Apache Spark."""


@mftsc.command()
@inputs_argument
@options_of(ClusterSettings)
def cluster(inputs: tuple[str, ...], **flags: Any) -> None:
    """Find topics and assign every row. INPUT is a file, folder, glob or catalog table."""
    settings = settings_from(ClusterSettings, flags)
    if settings.namer:
        sys.path.append("")  # as under `python -m`, its module may be in the current folder
    with running(settings, flags, inputs) as spark:
        from mftsc_spark.commands.cluster import cluster

        outcome = cluster(spark, inputs, settings)
    _show(outcome, "Report")


@mftsc.command()
@inputs_argument
@options_of(UpdateSettings, without=("fresh", "quotes"))
def update(inputs: tuple[str, ...], **flags: Any) -> None:
    """Add new rows to the topics in --out. Columns that are not given are as in its latest run."""
    settings = settings_from(UpdateSettings, flags)
    sys.path.append("")  # for a namer, which may be the latest run's
    with running(settings, flags, inputs) as spark:
        from mftsc_spark.commands.update import update

        outcome = update(spark, inputs, settings)
    _show(outcome, "Report")


@mftsc.command()
@click.argument("model")
@inputs_argument
@options_of(AssignSettings)
def assign(model: str, inputs: tuple[str, ...], **flags: Any) -> None:
    """Assign new rows with MODEL: an output folder, one of its runs or a saved model."""
    settings = settings_from(AssignSettings, flags)
    with running(settings, flags, inputs) as spark:
        from mftsc_spark.commands.assign import assign

        outcome = assign(spark, model, inputs, settings)
    _show(outcome, "Report")


@mftsc.command()
@inputs_argument
@options_of(MineSettings, without=("measure", "by"))
def mine(inputs: tuple[str, ...], **flags: Any) -> None:
    """Find the maximal frequent term sets of texts or baskets."""
    settings = settings_from(MineSettings, flags)
    if settings.min_support is None:
        raise UserError(NO_SUPPORT)
    with running(settings, flags, inputs) as spark:
        from mftsc_spark.commands.mine import mine

        outcome = mine(spark, inputs, settings)
    _show(outcome, "Term sets")


@mftsc.command()
@click.argument("folder", metavar="DIR")
@options_of(EvaluateSettings)
def evaluate(folder: str, **flags: Any) -> None:
    """Score a run, or an output folder's latest, against known classes."""
    settings = settings_from(EvaluateSettings, flags)
    with running(settings, flags) as spark:
        from mftsc_spark.commands.evaluate import evaluate

        scores = evaluate(spark, folder, settings.label)
    for key, name in (("f_measure", "F-measure"), ("nmi", "NMI"), ("ari", "ARI"), ("purity", "Purity")):
        click.echo(f"{name:10} {getattr(scores, key):.4f}")


for command in EDITS:
    mftsc.add_command(command)


def _show(outcome: "Outcome", what: str) -> None:
    from mftsc_spark.report.terminal import print_encodings, print_run

    print_run(outcome.topics, outcome.record)
    print_encodings(outcome.words)
    click.echo(f"{what}: {outcome.location.removeprefix('file:')}")
