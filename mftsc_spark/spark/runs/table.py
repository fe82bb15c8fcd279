"""A catalog table whose location follows the latest run."""

import re

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.stored_run import StoredRun

_OWNER = "mftsc.out"  # a table property: the output folder that the table belongs to


def check_table(out: HadoopPath, name: str) -> bool:
    """Whether our table exists yet. Refuses a name that we cannot or must not take."""
    spark, database = out.hadoop.spark, name.rpartition(".")[0]
    if database and not spark.catalog.databaseExists(_identifier(database)):
        raise UserError(f"--table {name}: there is no database {database}. Create it first.")
    if not spark.catalog.tableExists(_identifier(name)):
        return False
    properties = {
        row.key: row.value for row in spark.sql(f"SHOW TBLPROPERTIES {_identifier(name)}").collect()
    }
    if properties.get(_OWNER) != out.uri:
        raise UserError(
            f"--table {name} exists, and was not made for {out.uri}. Choose another name, or drop it."
        )
    return True


def point_table(out: HadoopPath, name: str, run: StoredRun) -> None:
    spark, table = out.hadoop.spark, _identifier(name)
    part = "term_sets" if run.command == "mine" else "assignments"
    location = _literal(str(run.path / part))
    if check_table(out, name):
        if spark.table(table).dtypes == run.frame(part).dtypes:
            spark.sql(f"ALTER TABLE {table} SET LOCATION {location}")
            return
        spark.sql(f"DROP TABLE {table}")  # It is external, so its files stay.
    spark.sql(
        f"CREATE TABLE {table} USING parquet LOCATION {location} "
        f"TBLPROPERTIES ('{_OWNER}' = {_literal(out.uri)})"
    )


def _identifier(name: str) -> str:
    return ".".join(f"`{part}`" for part in name.split("."))


def _literal(text: str) -> str:
    """A SQL string. Spark would expand ${...} even there."""
    return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"
