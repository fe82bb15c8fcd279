"""The five commands."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

import click

from mftsc_spark import __version__
from mftsc_spark.cli.options import options_of, settings_from
from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import (
    AssignSettings,
    ClusterSettings,
    EvaluateSettings,
    MineSettings,
    SparkSettings,
)
from mftsc_spark.stages import head_start

if TYPE_CHECKING:
    from mftsc_spark.commands.publishing import Outcome

inputs_argument = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit status: 0 done, 2 the user can fix it, 1 anything else."""
    try:
        mftsc(arguments, prog_name="mftsc")
    except UserError as error:
        click.echo(f"Error: {''.join(c if c.isprintable() else ' ' for c in str(error))}", err=True)
        sys.exit(2)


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
    with _running("cluster", settings, inputs) as run:
        outcome = run(inputs, settings)
    _show_topics(outcome)


@mftsc.command()
@click.argument("model")
@inputs_argument
@options_of(AssignSettings)
def assign(model: str, inputs: tuple[str, ...], **flags: Any) -> None:
    """Assign new rows with MODEL: an output folder, one of its runs or a saved model."""
    settings = settings_from(AssignSettings, flags)
    with _running("assign", settings, inputs) as run:
        outcome = run(model, inputs, settings)
    _show_topics(outcome)


@mftsc.command()
@inputs_argument
@options_of(MineSettings)
def mine(inputs: tuple[str, ...], **flags: Any) -> None:
    """Find the maximal frequent term sets of texts or baskets."""
    settings = settings_from(MineSettings, flags)
    if settings.min_support is None:
        raise UserError("--min-support is required: a count of rows such as 7, or a share such as 0.07.")
    with _running("mine", settings, inputs) as run:
        outcome = run(inputs, settings)
    from mftsc_spark.report.wording import counted

    mining = outcome.record["mining"]
    sets, rows = counted(mining["term_sets"], "maximal set"), counted(mining["threshold"], "row")
    click.echo(f"{sets} at a support of {rows}.")
    click.echo(f"Term sets: {_shown(outcome.location)}")


@mftsc.command()
@click.argument("folder", metavar="DIR")
@options_of(EvaluateSettings)
def evaluate(folder: str, **flags: Any) -> None:
    """Score a run, or an output folder's latest, against known classes."""
    settings = settings_from(EvaluateSettings, flags)
    with _running("evaluate", settings) as run:
        scores = run(folder, settings.label)
    for key, name in (("f_measure", "F-measure"), ("nmi", "NMI"), ("ari", "ARI"), ("purity", "Purity")):
        click.echo(f"{name:10} {scores[key]:.4f}")


@mftsc.command()
@click.argument("folder", metavar="DIR")
@click.argument("cluster_id", type=int)
@click.argument("name")
@options_of(SparkSettings)
def rename(folder: str, cluster_id: int, name: str, **flags: Any) -> None:
    """Give a cluster a name that later runs keep."""
    with _running("rename", settings_from(SparkSettings, flags)) as run:
        run(folder, cluster_id, name)
    click.echo(f"Cluster {cluster_id} has its new name in every run from now on.")


@contextmanager
def _running(command: str, settings: SparkSettings, inputs: Sequence[str] = ()) -> Iterator[Any]:
    """Yields the command's pipeline, with a session as its first argument."""
    from mftsc_spark.cli.console import progress_shown
    from mftsc_spark.spark.session import session

    pipeline = f"mftsc_spark.commands.{command}"
    # The imports take seconds, and so does the JVM.
    importing = Thread(target=lambda: [import_module(name) for name in (pipeline, "pandas")], daemon=True)
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    with (
        progress_shown(),
        session(settings, inputs, meanwhile=importing) as spark,
    ):
        from mftsc_spark.spark.inputs import explain_failure
        from mftsc_spark.spark.warming import warm_up

        try:
            with head_start(lambda: warm_up(spark, command)):
                yield partial(getattr(import_module(pipeline), command), spark)
        except Exception as error:
            if explained := explain_failure(error):
                raise explained from error
            raise


def _show_topics(outcome: "Outcome") -> None:
    from mftsc_spark.report.terminal import print_clusters

    print_clusters(outcome.clusters, outcome.record)
    click.echo(f"Report: {_shown(outcome.location)}")


def _shown(uri: str) -> str:
    return uri.removeprefix("file:")
