"""`mftsc assign`: label new rows with a saved model."""

from collections.abc import Sequence

from mftsc_spark.commands.publishing import Outcome, assign_and_count, publish_topics
from mftsc_spark.commands.rename import current_names
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.examples import Examples
from mftsc_spark.settings.command_settings import AssignSettings
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import begin_run
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.spark.saved_files import read_model
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.stages import stage, timed_stages

FEWEST_SEARCHED, SEARCHED_PER_TOPIC = 2000, 40  # texts, among which the examples are chosen
EXAMPLE_BYTES = 1000  # for each, on average


def assign(spark: SparkSession, model_path: str, inputs: Sequence[str], settings: AssignSettings) -> Outcome:
    with timed_stages() as seconds:
        with stage("read"):
            names, stored = current_names(spark, model_path), read_model(spark, model_path)
            model = TopicModel.from_stored(stored).renamed(names)
            documents = read_documents(spark, inputs, settings, out=settings.out)
        settings = settings.model_copy(update={"quotes": settings.quotes and model.settings["quotes"]})
        if settings.quotes:  # without examples there is only one pass
            documents.cache_if_slow_to_read()
        with begin_run(spark, settings, "assign") as run:
            topics, record = assign_and_count(run, documents, model, settings)
            topics = [topic.but(examples=[], borderline=[]) for topic in topics]  # those are the fit's rows
            if settings.quotes and record.counts_by_status["assigned"]:
                with stage("examples"):
                    rows = max(FEWEST_SEARCHED, SEARCHED_PER_TOPIC * len(topics))
                    sample = draw_sample(
                        documents.for_sampling, rows, EXAMPLE_BYTES * rows, model.predictor.max_bytes
                    )
                    topics = Examples.of(model.predictor, sample.documents).added_to(topics)
            return publish_topics(run, documents, topics, record.but(model=stored.checksum), seconds)
