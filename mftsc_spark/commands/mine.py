"""`mftsc mine`: the maximal frequent term sets of texts or baskets."""

from collections.abc import Sequence

from mftsc_spark.commands.publishing import Outcome, new_record, publish, require_rows, write_table
from mftsc_spark.settings.command_settings import MineSettings
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import begin_run
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.spark.set_mining import mine_documents
from mftsc_spark.stages import stage, timed_stages


def mine(spark: SparkSession, inputs: Sequence[str], settings: MineSettings) -> Outcome:
    with timed_stages() as seconds, begin_run(spark, settings, "mine") as run:
        with stage("read"):
            documents = read_documents(
                spark, inputs, settings, out=settings.out, baskets=settings.baskets, carry=False
            )
        table, statuses, mining = mine_documents(documents.frame, settings)
        require_rows(statuses, settings)
        write_table(run, "term_sets", table)
        record = new_record(run, documents, settings).but(
            rows=mining.rows, counts_by_status=statuses, mining=mining, stage_seconds=seconds
        )
        return publish(run, documents, [], record, "term_sets")
