"""`mftsc assign`: label new rows with a saved model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mftsc_spark.commands.publishing import Outcome, assign_and_count, new_record, publish_topics
from mftsc_spark.commands.rename import current_names
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.command_settings import AssignSettings
from mftsc_spark.spark.inputs import read_documents
from mftsc_spark.spark.runs import begin_run, read_model_files
from mftsc_spark.stages import stage, timed_stages

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession


def assign(
    spark: "SparkSession", model_path: str, inputs: Sequence[str], settings: AssignSettings
) -> Outcome:
    with timed_stages() as seconds:
        with stage("read"):
            model = TopicModel.from_files(read_model_files(spark, model_path))
            model = model.renamed(current_names(spark, model_path))
            documents = read_documents(spark, inputs, settings)
        with begin_run(spark, settings, "assign") as run:
            clusters, counted = assign_and_count(run, documents, model, settings)
            record = new_record(run, inputs, documents, settings) | counted | {"stage_seconds": seconds}
            record["settings"]["quotes"] &= model.settings["quotes"]
            return publish_topics(run, clusters, record | {"model": model.checksum})
