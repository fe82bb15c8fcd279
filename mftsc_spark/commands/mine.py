"""`mftsc mine`: the maximal frequent term sets of texts or baskets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mftsc_spark.commands.publishing import Outcome, new_record, require_rows, write_json, write_table
from mftsc_spark.settings.command_settings import MineSettings
from mftsc_spark.spark.inputs import read_documents
from mftsc_spark.spark.runs import begin_run
from mftsc_spark.spark.set_mining import mine_documents
from mftsc_spark.stages import stage, timed_stages

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession


def mine(spark: "SparkSession", inputs: Sequence[str], settings: MineSettings) -> Outcome:
    with timed_stages() as seconds:
        with stage("read"):
            documents = read_documents(spark, inputs, settings, baskets=settings.baskets, carry=False)
        with begin_run(spark, settings, "mine") as run:
            table, mined = mine_documents(documents.frame, settings, settings)
            require_rows(mined["rows"], settings)
            record = new_record(run, inputs, documents, settings) | mined | {"stage_seconds": seconds}
            write_table(run, "term_sets", table)
            write_json(run, "run.json", record)
            return Outcome([], record, run.publish().uri("term_sets"))
