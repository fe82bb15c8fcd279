"""`mftsc assign`: label new rows with a saved model."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.spikes import RECENT, together
from mftsc_spark.commands.comparing import sampled_share
from mftsc_spark.commands.counting import Counted, assign_and_count
from mftsc_spark.commands.parts import totals_of
from mftsc_spark.commands.publishing import Outcome, publish_topics
from mftsc_spark.commands.spiking import spikes_by_day, spikes_by_run
from mftsc_spark.commands.totals import Totals
from mftsc_spark.commands.watching import Watch
from mftsc_spark.errors import UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.examples import Examples
from mftsc_spark.report.record import RunRecord
from mftsc_spark.settings.command_settings import AssignSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import PendingRun, begin_run
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.topics_file import folder_at
from mftsc_spark.spark.sample_scan import draw_sample_for
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.stages import stage, timed_stages

log = logging.getLogger(__name__)

FEWEST_SEARCHED, SEARCHED_PER_TOPIC = 2000, 40  # texts, among which the examples are chosen
EXAMPLE_BYTES = 1000  # for each, on average


def assign(spark: SparkSession, model_path: str, inputs: Sequence[str], settings: AssignSettings) -> Outcome:
    with timed_stages() as seconds, begin_run(spark, settings, "assign") as run:
        with stage("read"):
            home = Hadoop(spark).path(model_path)
            folder = folder_at(home)
            model = TopicModel.of(folder)
            vectors = model.vector_column(settings.vectors)
            documents = read_documents(spark, inputs, settings, out=settings.out, vectors=vectors)
        settings = settings.model_copy(update={"quotes": settings.quotes and model.settings["quotes"]})
        if settings.quotes:  # without examples there is only one pass
            documents.cache_if_slow_to_read()
        watch = Watch.of(run, home / "runs" / folder.latest if folder.latest else home)
        counted = assign_and_count(watch, documents, model, settings, model_path if folder.latest else None)
        topics, record = counted.topics, counted.record.but(model=folder.model.checksum)
        topics = [topic.but(examples=[], borderline=[]) for topic in topics]  # those are the fit's rows
        if settings.quotes and record.counts_by_status["assigned"]:
            with stage("examples"):
                rows = max(FEWEST_SEARCHED, SEARCHED_PER_TOPIC * len(topics))
                sample = draw_sample_for(model.predictor, documents.for_sampling, rows, EXAMPLE_BYTES * rows)
                topics = Examples.of(model.predictor, sample.documents).added_to(topics)
        spikes = _spikes(run, model, replace(counted, topics=topics, record=record), settings.alert_rows)
        record = record.but(alerts=together(record.alerts, spikes))
        return publish_topics(run, documents, topics, record, seconds)


def _spikes(run: PendingRun, model: TopicModel, tonight: Counted, least_rows: int) -> list[Alert]:
    """Against the folder's earlier runs of this model, the input's own earlier days, or the model's sizes."""
    earlier = totals_of(_runs_like(run, tonight.record), run, tonight.homes)
    whole, topics = Totals.together([*earlier, tonight.totals]), tonight.topics
    by_day = spikes_by_day(whole, tonight.totals.days, topics, least_rows)
    if by_day or (tonight.totals.days and any(each.days for each in earlier)):
        return by_day
    fitted = np.array([topic.size for topic in model.topics])
    usual = fitted * sampled_share(model, int(fitted.sum()))
    return spikes_by_run([usual, *(each.sizes for each in (*earlier, tonight.totals))], topics, least_rows)


def _runs_like(run: PendingRun, record: RunRecord) -> list[StoredRun]:
    """The runs just before this one that had its model and edits, oldest first."""
    before = run.published[: run.published.index(run.parent) + 1] if run.parent else []
    alike: list[StoredRun] = []
    for other in reversed(before[-RECENT:]):
        try:
            theirs = other.record()
        except UserError as error:  # one damaged record must not stop every later run
            log.warning("Spikes are judged without run %s and those before it. %s", other.run_id, error)
            break
        if (theirs.model, theirs.edits) != (record.model, record.edits):
            break
        alike.insert(0, other)
    return alike
