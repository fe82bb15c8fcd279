"""The commands that edit a folder's topics.toml."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mftsc_spark.cli.options import options_of, read_examples, settings_from
from mftsc_spark.cli.running import running
from mftsc_spark.settings.command_settings import SparkSettings

if TYPE_CHECKING:
    from mftsc_spark.model import TopicModel

folder_argument = click.argument("folder", metavar="DIR")
id_argument = click.argument("key", type=int, metavar="ID")
spark_options = options_of(SparkSettings)  # for a folder that only Hadoop can reach


@click.command()
@folder_argument
@id_argument
@click.argument("name")
@spark_options
def rename(folder: str, key: int, name: str, **flags: Any) -> None:
    """Give a topic or subtopic a name that lasts."""
    _edit(folder, flags, lambda model: model.rename(key, name))


@click.command()
@folder_argument
@id_argument
@click.argument("others", type=int, nargs=-1, required=True, metavar="ID...")
@spark_options
def merge(folder: str, key: int, others: tuple[int, ...], **flags: Any) -> None:
    """Join topics or subtopics. The first id stays."""
    _edit(folder, flags, lambda model: model.merge(key, *others))


@click.command()
@folder_argument
@id_argument
@spark_options
def split(folder: str, key: int, **flags: Any) -> None:
    """Make a topic's subtopics into topics."""
    _edit(folder, flags, lambda model: model.split(key))


@click.command()
@folder_argument
@id_argument
@spark_options
def ignore(folder: str, key: int, **flags: Any) -> None:
    """Give a topic's rows the status `ignored`, and leave them out of every share."""
    _edit(folder, flags, lambda model: model.ignore(key))


@click.command()
@folder_argument
@click.argument("topic", metavar="ID_OR_NAME")
@click.option(
    "--example", multiple=True, help="A text that goes there, and draws similar rows. May be repeated."
)
@click.option(
    "--examples",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A UTF-8 file, one on each line.",
)
@click.option("--terms", multiple=True, help="A row that holds all these words goes there. May be repeated.")
@spark_options
def teach(
    folder: str,
    topic: str,
    example: tuple[str, ...],
    examples: Path | None,
    terms: tuple[str, ...],
    **flags: Any,
) -> None:
    """Add a topic under a new name, or correct the one that has this id or name."""
    texts = [*example, *(read_examples(examples) if examples else ())]
    _edit(folder, flags, lambda model: model.teach(int(topic) if topic.isdecimal() else topic, texts, terms))


EDITS = (rename, merge, split, ignore, teach)


def _edit(folder: str, flags: dict[str, Any], change: Callable[["TopicModel"], "TopicModel"]) -> None:
    settings = settings_from(SparkSettings, flags)
    from mftsc_spark.commands.edit import edit
    from mftsc_spark.report.terminal import print_edit
    from mftsc_spark.spark.hadoop import Hadoop
    from mftsc_spark.spark.runs.local_path import LocalPath

    if Path(folder).is_dir() and not settings.conf:
        before, after = edit(LocalPath(Path(folder)), change)
    else:
        with running(settings, flags) as spark:
            before, after = edit(Hadoop(spark).path(folder), change)
    print_edit(before.topics, after.topics)
