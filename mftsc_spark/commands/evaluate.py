"""`mftsc evaluate`: score a run against known classes."""

from typing import TYPE_CHECKING, Any

from mftsc_spark.commands.publishing import read_json
from mftsc_spark.commands.summary import evaluation
from mftsc_spark.errors import UserError
from mftsc_spark.spark.runs import open_run
from mftsc_spark.spark.tally import count_labels

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession


def evaluate(spark: "SparkSession", path: str, label: str) -> dict[str, Any]:
    run = open_run(spark, path)
    if run.command == "mine":
        raise UserError(f"{path} holds term sets and no assignments. Give a `cluster` or `assign` run.")
    column = read_json(run, "run.json")["input"]["renamed"].get(label, label)
    try:
        counts = count_labels(run.frame("assignments"), column)
    except UserError as error:
        raise UserError(f"{error} A run carries a column when given --label or --keep.") from None
    if result := evaluation(label, counts):
        return result
    raise UserError(f"--label {label} is empty in every row. Choose another column.")
