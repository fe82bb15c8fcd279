"""`mftsc cluster`: read, fit, assign every row, publish."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mftsc_spark.commands.publishing import (
    Outcome,
    assign_and_count,
    new_record,
    publish_topics,
    read_json,
    write_table,
)
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.spark.assignment import spread_ahead
from mftsc_spark.spark.fitting import fit_documents
from mftsc_spark.spark.inputs import read_documents
from mftsc_spark.spark.runs import PendingRun, begin_run, read_names
from mftsc_spark.spark.warming import start_workers
from mftsc_spark.stages import head_start, stage, timed_stages
from mftsc_spark.topics.changes import changes

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession

TERM_SETS = pa.schema([("terms", pa.list_(pa.string())), ("support", pa.int64()), ("estimated", pa.bool_())])


def cluster(spark: "SparkSession", inputs: Sequence[str], settings: ClusterSettings) -> Outcome:
    with timed_stages() as seconds:
        with stage("read"):
            documents = read_documents(spark, inputs, settings)
            documents.cache_if_slow_to_read()
        with begin_run(spark, settings, "cluster") as run:
            lineage, unused_ids, next_id = _lineage(run, settings.fresh)
            earlier = None
            if run.parent:
                earlier = TopicModel.from_files(run.parent.read_folder("model"))
                earlier = earlier.renamed(read_names(spark, settings.out, lineage))
            meanwhile = head_start(
                lambda: start_workers(spark), lambda: spread_ahead(documents, settings.max_document_bytes)
            )
            fit = fit_documents(documents.frame, settings, earlier, unused_ids, meanwhile)
            clusters, counted = assign_and_count(run, documents, fit.model, settings)

            known = {topic.cluster_id for topic in earlier.memory.topics} if earlier else set()
            record = new_record(run, inputs, documents, settings) | counted | {"stage_seconds": seconds}
            record["lineage"] = {
                "id": lineage,
                "new_cluster_ids": [
                    each["cluster_id"] for each in clusters if each["cluster_id"] not in known
                ],
                "next_cluster_id": max(next_id, fit.model.memory.next_id),
            }
            record["changes"] = None
            if run.parent:
                record["changes"] = changes(read_json(run.parent, "clusters.json"), clusters, **fit.lineage)
            for name, data in fit.model.to_files().items():
                run.write(f"model/{name}", data)
            write_table(run, "term_sets", pa.Table.from_pylist(fit.term_sets, TERM_SETS))
            return publish_topics(run, clusters, record)


def _lineage(run: PendingRun, fresh: bool) -> tuple[str, Iterator[int], int]:
    """The line of runs that share cluster ids, the ids that this run may give out, and the first unused.

    A repeat gives out the ids that it gave before. A backfill must not use any that later runs have.
    """
    relative = None if fresh else run.parent or run.replaces or next(iter(run.published), None)
    if relative is None:
        return run.run_id, count(), 0
    lineage = read_json(relative, "run.json")["lineage"]["id"]
    # Each run passes the highest id on, except that a backfill cannot pass it to the runs after it.
    records: list[dict[str, Any]] = [read_json(each, "run.json")["lineage"] for each in run.published]
    repeated = [read_json(run.replaces, "run.json")["lineage"]] if run.replaces else []
    next_id = max(each["next_cluster_id"] for each in records + repeated if each["id"] == lineage)
    again = [number for each in repeated if each["id"] == lineage for number in each["new_cluster_ids"]]
    return lineage, chain(again, count(next_id)), next_id
