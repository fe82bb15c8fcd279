"""`mftsc cluster`: read, fit, assign every row, publish."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pyarrow as pa

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.spikes import together
from mftsc_spark.commands.comparing import changes_since
from mftsc_spark.commands.counting import Counted, assign_and_count
from mftsc_spark.commands.lineage import Descent
from mftsc_spark.commands.publishing import Outcome, publish_topics, write_model, write_table
from mftsc_spark.commands.spiking import spikes_by_day
from mftsc_spark.commands.watching import Watch
from mftsc_spark.meaning import Meaning
from mftsc_spark.naming.namer import Namer
from mftsc_spark.report.record import RunRecord
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.spark.fitting import fit_frame
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import begin_run
from mftsc_spark.spark.saved_files import read_guidance
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.stages import stage, timed_stages

TERM_SETS = pa.schema([("terms", pa.list_(pa.string())), ("support", pa.int64()), ("estimated", pa.bool_())])
FIRST_NEWS = 7  # days in which a first run looks for spikes


def cluster(spark: SparkSession, inputs: Sequence[str], settings: ClusterSettings) -> Outcome:
    namer = Namer.of(settings.namer) if settings.namer else None
    with timed_stages() as seconds, begin_run(spark, settings, "cluster") as run:
        before = run.parent.record() if run.parent else RunRecord()
        meaning = Meaning.of(
            settings.encoder, settings.vectors, settings, None if settings.fresh else before.fit
        )
        with stage("read"):
            imported = read_guidance(spark, settings.topics) if settings.topics else None
            documents = read_documents(spark, inputs, settings, out=settings.out, vectors=meaning.column)
            documents.cache_if_slow_to_read()
        descent = Descent.of(run, settings.fresh, imported)
        watch = Watch.of(run, parent=descent.ancestry.parent)
        since = before.last_day if settings.time else None
        fit = fit_frame(
            documents.for_sampling, settings, replace(descent.ancestry, issues=watch.issues), meaning, namer
        )
        model, parent = fit.model, descent.ancestry.parent
        settings = settings.model_copy(update={"stop_words": model.vocabulary.tokenizer.stop_words})
        counted = assign_and_count(watch, documents, model, settings, settings.out, since)

        changes = None
        if run.parent and parent:
            changes = changes_since(parent, run.parent.topics(), fit, counted.topics, before.redrawn)
        alerts = together(counted.record.alerts, _spikes(counted, since, settings.alert_rows))
        write_model(run, model)
        write_table(run, "term_sets", pa.Table.from_pylist(list(map(dict, fit.term_sets)), TERM_SETS))
        record = counted.record.but(lineage=descent.lineage(model), changes=changes, alerts=alerts)
        return publish_topics(run, documents, counted.topics, record, seconds)


def _spikes(counted: Counted, since: date | None, least_rows: int) -> list[Alert]:
    """Days after the last are left to the next run, which takes them as new."""
    if not (last := counted.record.last_day):
        return []
    news = (last - since).days if since else FIRST_NEWS
    new = {day: sizes for day, sizes in counted.totals.days.items() if 0 <= (last - day).days < news}
    return spikes_by_day(counted.totals, new, counted.topics, least_rows)
