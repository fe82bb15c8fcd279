"""`mftsc update`: add new rows to a folder's topics. Earlier rows are known only by their counts."""

from collections.abc import Sequence
from dataclasses import replace

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.spikes import together
from mftsc_spark.commands import summary
from mftsc_spark.commands.comparing import changes_since, redrawn_by
from mftsc_spark.commands.counting import Counted, assign_and_count
from mftsc_spark.commands.lineage import Descent
from mftsc_spark.commands.parts import totals_of
from mftsc_spark.commands.publishing import Outcome, publish_topics, write_model
from mftsc_spark.commands.spiking import spikes_by_day, spikes_by_run
from mftsc_spark.commands.totals import Homes, Totals
from mftsc_spark.commands.watching import Watch
from mftsc_spark.errors import UserError
from mftsc_spark.fit import Fit
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.namer import Namer
from mftsc_spark.report.record import Redrawing, RunRecord, Whole
from mftsc_spark.settings.command_settings import UpdateSettings
from mftsc_spark.spark.fitting import update_frame
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import PendingRun, begin_run
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.stages import stage, timed_stages
from mftsc_spark.topics.changes import Changes, Regrouping

FOLLOWED = ("keep", "measure", "by", "top", "explain", "abstain", "namer", "vectors")  # and the columns


def update(spark: SparkSession, inputs: Sequence[str], settings: UpdateSettings) -> Outcome:
    with timed_stages() as seconds, begin_run(spark, settings, "update") as run:
        descent = Descent.of(run, False, None)
        watch = Watch.of(run, parent=descent.ancestry.parent)
        parent = descent.ancestry.parent
        assert parent and run.parent and run.latest  # or the run would not have begun
        # A repeat must not need the record that it is there to replace.
        latest = (run.parent if run.latest.run_id == run.run_id else run.latest).record()
        keep_all = bool(latest.input and latest.input.keeps_all) and not settings.id
        settings = following(latest, parent, settings)
        namer = Namer.of(settings.namer) if settings.namer else None
        with stage("read"):
            vectors = parent.vector_column(settings.vectors)
            documents = read_documents(
                spark, inputs, settings, out=settings.out, keep_all=keep_all, vectors=vectors
            )
            documents.cache_if_slow_to_read()
        fit = update_frame(
            documents.for_sampling,
            replace(descent.ancestry, issues=watch.issues),
            namer,
            may_add_topics=run.is_latest,
        )
        tonight = assign_and_count(watch, documents, fit.model, settings, settings.out)

        with stage("history"):
            parts = [*totals_of(run.earlier_parts, run, tonight.homes), tonight.totals]
            whole = Totals.together(parts)
            redrawn = _redrawn(run, run.parent.record(), parent, fit, tonight, Totals.together(parts[:-1]))
            first_days = [each.timeline.first_day for each in (latest, tonight.record) if each.timeline]
            topics, record = summary.showing(whole, fit.model, tonight.record, first_days)
            record = record.but(
                whole=Whole(
                    runs=len(parts), rows=whole.statuses.total(), counts_by_status=whole.counts_by_status
                ),
                redrawn=redrawn,
                lineage=descent.lineage(fit.model),
                changes=_changes(run, parent, fit, tonight, redrawn),
                alerts=together(record.alerts, _spikes(run, parts, tonight, redrawn, settings.alert_rows)),
            )
        write_model(run, fit.model)
        return publish_topics(run, documents, topics, record, seconds)


def following(latest: RunRecord, parent: TopicModel, settings: UpdateSettings) -> UpdateSettings:
    """What is not given is as in the latest run, so that the folder's assignments agree."""
    if parent.settings["quotes"] and not settings.quotes:
        raise UserError(
            "An update cannot stop quoting, since these topics were found with quotes. Run `mftsc cluster` "
            "with --no-quotes first, or take `quotes` out of the settings."
        )
    earlier: dict[str, object] = {key: latest.settings[key] for key in FOLLOWED if key in latest.settings}
    if source := latest.input:
        earlier |= {"text": source.columns.text, "id": source.columns.id, "time": source.columns.time}
        earlier["date_order"] = latest.date_order
    given = settings.model_dump(exclude_unset=True)
    return UpdateSettings.checked(earlier | given | {"quotes": parent.settings["quotes"]})


def _changes(
    run: PendingRun, parent: TopicModel, fit: Fit, tonight: Counted, redrawn: dict[int, Redrawing]
) -> Changes | None:
    """Between the parent's own rows and tonight's."""
    (before,) = totals_of(run.earlier_parts[-1:], run, Homes.of(parent))
    if not fit.regrouping:  # the model has learned nothing, so tonight's counts are the previous model's too
        rows = {each.subtopic_id: float(each.size) for topic in tonight.topics for each in topic.subtopics}
        fit = replace(fit, regrouping=Regrouping(rows=rows))
    just_now = [key for key, each in redrawn.items() if each.run_id == run.run_id]
    return changes_since(parent, summary.with_counts(parent.topics, before), fit, tonight.topics, just_now)


def _redrawn(
    run: PendingRun, before: RunRecord, parent: TopicModel, fit: Fit, tonight: Counted, earlier: Totals
) -> dict[int, Redrawing]:
    """A topic takes on the redrawing of one that is merged into it, or that it was split from."""
    today, order = fit.model.id_map(), [part.run_id for part in run.earlier_parts]
    subtopics = {topic.cluster_id: topic.subtopics for topic in parent.topics}
    kept = [(key, each) for key, each in before.redrawn.items() if each.run_id in order]
    inherited = {
        topic: each
        for key, each in sorted(kept, key=lambda pair: order.index(pair[1].run_id))
        for source in (key, *(subtopic.subtopic_id for subtopic in subtopics.get(key, [])))
        if (topic := today.get(source)) is not None
    }
    now = Redrawing(run_id=run.run_id, after=summary.last_day_of(earlier))
    return inherited | dict.fromkeys(sorted(redrawn_by(parent, fit, tonight.topics)), now)


def _spikes(
    run: PendingRun, parts: list[Totals], tonight: Counted, redrawn: dict[int, Redrawing], least_rows: int
) -> list[Alert]:
    if tonight.totals.days and any(part.days for part in parts[:-1]):
        after = {key: each.after for key, each in redrawn.items() if each.after}
        return spikes_by_day(Totals.together(parts), tonight.totals.days, tonight.topics, least_rows, after)
    order = [part.run_id for part in (*run.earlier_parts, run)]
    places = {key: order.index(each.run_id) for key, each in redrawn.items()}
    return spikes_by_run([part.sizes for part in parts], tonight.topics, least_rows, places)
