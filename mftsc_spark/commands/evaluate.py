"""`mftsc evaluate`: score a folder's listed assignments, or one run's, against known classes."""

from mftsc_spark.commands.summary import evaluation
from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Evaluation
from mftsc_spark.spark.runs.stored_run import open_run, read_assignments
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.spark.tally import count_labels


def evaluate(spark: SparkSession, path: str, label: str) -> Evaluation:
    run = open_run(spark, path)
    if run.command == "mine":
        raise UserError(f"{path} holds term sets and no assignments. Give a `cluster` or `assign` run.")
    source, assignments = run.record().input, read_assignments(spark, path)
    try:
        counts = count_labels(assignments, source.renamed.get(label, label) if source else label)
    except UserError as error:
        raise UserError(f"{error} A run carries a column when given --label or --keep.") from None
    if result := evaluation(label, counts):
        return result
    raise UserError(f"--label {label} is empty in every row. Choose another column.")
