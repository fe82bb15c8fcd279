"""`mftsc cluster`: read, fit, assign every row, publish."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from mftsc_spark.commands.publishing import Outcome, assign_and_count, publish_topics, write_table
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import StoredModel
from mftsc_spark.naming.namer import Namer
from mftsc_spark.report.record import Lineage
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.spark.fitting import fit_frame
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import PendingRun, begin_run
from mftsc_spark.spark.runs.renames import read_names
from mftsc_spark.spark.saved_files import read_files
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.stages import stage, timed_stages
from mftsc_spark.topics.changes import changes_between
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.topic import Topic

TERM_SETS = pa.schema([("terms", pa.list_(pa.string())), ("support", pa.int64()), ("estimated", pa.bool_())])


def cluster(spark: SparkSession, inputs: Sequence[str], settings: ClusterSettings) -> Outcome:
    namer = Namer.of(settings.namer) if settings.namer else None
    with timed_stages() as seconds:
        with stage("read"):
            documents = read_documents(spark, inputs, settings, out=settings.out)
            documents.cache_if_slow_to_read()
        with begin_run(spark, settings, "cluster") as run:
            lineage_id, new_ids = _lineage(run, settings.fresh)
            earlier, names = None, read_names(run.out, lineage_id) if run.parent else {}
            if run.parent:
                stored = StoredModel.read(partial(read_files, spark, run.parent.path.uri), "model/")
                earlier = TopicModel.from_stored(stored, new_ids).renamed(names)
            fit = fit_frame(documents.for_sampling, settings, earlier, new_ids, namer)
            model = fit.model.renamed(names)  # a topic that a person named may be a theme or subtopic now
            settings = settings.model_copy(update={"stop_words": model.vocabulary.tokenizer.stop_words})
            topics, record = assign_and_count(run, documents, model, settings)

            lineage = Lineage(
                id=lineage_id,
                new_cluster_ids=new_ids.given_topics,
                new_node_ids=new_ids.given_others,
                next_cluster_id=new_ids.next_id,
            )
            changes = None
            if run.parent and fit.regrouping:
                changes = changes_between(_as_named_today(run.parent.topics(), model), topics, fit.regrouping)
            for name, data in model.stored.files().items():
                (run.path / "model" / name).write(data)
            write_table(run, "term_sets", pa.Table.from_pylist(list(map(dict, fit.term_sets)), TERM_SETS))
            return publish_topics(
                run, documents, topics, record.but(lineage=lineage, changes=changes), seconds
            )


def _as_named_today(previous: list[Topic], model: TopicModel) -> list[Topic]:
    """A topic that has gone, and taken a word of its name with it, is known by the terms that are left."""
    names = {each.cluster_id: each.name for each in model.history.absent} | model.tree.names
    forms, named = set(model.vocabulary.forms), []
    for topic in previous:
        name = names.get(topic.cluster_id, Name()).text
        terms = [term for term in topic.terms if term in forms]
        named.append(topic.but(name=name or ", ".join(terms[:3]) or f"topic {topic.cluster_id}"))
    return named


def _lineage(run: PendingRun, fresh: bool) -> tuple[str, NewIds]:
    """The line of runs that share ids, and the ids that this run may give out.

    A repeat gives out the ids that it gave before. A backfill must not use any that later runs have.
    """
    relative = None if fresh else run.parent or run.replaces or next(iter(run.published), None)
    if relative is None:
        return run.run_id, NewIds()
    lineage_id, repeated = relative.lineage().id, [run.replaces.lineage()] if run.replaces else []
    # Each run passes the highest id on, except that a backfill cannot pass it to the runs after it.
    lineages = [*(each.lineage() for each in run.published), *repeated]
    next_id = max(each.next_cluster_id for each in lineages if each.id == lineage_id)
    if repeated and repeated[0].id == lineage_id:
        return lineage_id, NewIds(next_id, repeated[0].new_cluster_ids, repeated[0].new_node_ids)
    return lineage_id, NewIds(next_id)
