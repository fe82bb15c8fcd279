"""A catalog table on the listed assignments: on one folder, or with a partition for each run."""

import re
from collections.abc import Sequence

from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.manifest import Manifest
from mftsc_spark.spark.runs.shared_schema import shared_schema
from mftsc_spark.spark.runs.stored_run import StoredRun

# Table properties.
_OWNER = "mftsc.out"  # the output folder that the table belongs to
_AWAY = "mftsc.away"  # of a partitioned table: the one run whose partition may be on a draft, or _NONE
_NONE = "-"


def check_table(out: HadoopPath, name: str) -> dict[str, str]:
    """Our table's properties, if it exists yet. Refuses a name that we cannot or must not take."""
    spark, database = out.hadoop.spark, name.rpartition(".")[0]
    if database and not spark.catalog.databaseExists(_identifier(database)):
        raise UserError(f"--table {name}: there is no database {database}. Create it first.")
    if not spark.catalog.tableExists(_identifier(name)):
        return {}
    properties = dict(spark.sql(f"SHOW TBLPROPERTIES {_identifier(name)}").collect())
    if properties.get(_OWNER) != out.uri:
        raise UserError(
            f"--table {name} exists, and was not made for {out.uri}. Choose another name, or drop it."
        )
    return properties


def point_table(out: HadoopPath, name: str, runs: Sequence[Manifest]) -> None:
    """A table that has partitions keeps them, so that a `cluster` run between updates need not drop it."""
    properties = check_table(out, name)
    if len(runs) > 1 or _AWAY in properties:
        _point_at_each(out, _identifier(name), properties, runs)
    else:
        _point_at_one(out, _identifier(name), properties, StoredRun.of(out, runs[0]))


def _point_at_one(out: HadoopPath, table: str, properties: dict[str, str], run: StoredRun) -> None:
    spark, part = out.hadoop.spark, "term_sets" if run.command == "mine" else "assignments"
    location = _literal(str(run.path / part))
    if properties and spark.table(table).dtypes == run.frame(part).dtypes:
        spark.sql(f"ALTER TABLE {table} SET LOCATION {location}")
        return
    spark.sql(f"DROP TABLE IF EXISTS {table}")  # It is external, so its files stay.
    spark.sql(
        f"CREATE TABLE {table} USING parquet LOCATION {location} "
        f"TBLPROPERTIES ('{_OWNER}' = {_literal(out.uri)})"
    )


def _point_at_each(out: HadoopPath, table: str, properties: dict[str, str], runs: Sequence[Manifest]) -> None:
    spark, schema = out.hadoop.spark, shared_schema(out, runs)
    types = {field.name: field.dataType.simpleString() for field in schema}
    if _AWAY not in properties or dict(spark.table(table).dtypes) != types:
        spark.sql(f"DROP TABLE IF EXISTS {table}")
        spark.sql(
            f"CREATE TABLE {table} ({_fields(schema)}) USING parquet PARTITIONED BY (run_id) "
            f"LOCATION {_literal(str(out / 'runs'))} "
            f"TBLPROPERTIES ('{_OWNER}' = {_literal(out.uri)}, '{_AWAY}' = '{_NONE}')"
        )
    had = {row[0].removeprefix("run_id=") for row in spark.sql(f"SHOW PARTITIONS {table}").collect()}
    wanted = {run.run_id: _literal(str(out / run.path / "assignments")) for run in runs}

    def relocate(run_id: str) -> None:
        if run_id in had and run_id in wanted:
            spark.sql(f"ALTER TABLE {table} {_partition(run_id)} SET LOCATION {wanted[run_id]}")

    was_away, away = properties.get(_AWAY, _NONE), next((run.run_id for run in runs if run.stands_in), _NONE)
    relocate(was_away)
    if away != _NONE or was_away != _NONE:
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('{_AWAY}' = {_literal(away)})")
        relocate(away)
    if gone := sorted(had - wanted.keys()):  # first, so that no row is ever there twice
        spark.sql(f"ALTER TABLE {table} DROP {', '.join(map(_partition, gone))}")
    if new := [f"{_partition(key)} LOCATION {wanted[key]}" for key in wanted if key not in had]:
        spark.sql(f"ALTER TABLE {table} ADD {' '.join(new)}")


def _partition(run_id: str) -> str:
    return f"PARTITION (run_id = {_literal(run_id)})"


def _fields(struct: StructType) -> str:
    return ", ".join(f"`{field.name.replace('`', '``')}` {_type(field.dataType)}" for field in struct)


def _type(kind: DataType) -> str:
    """In SQL. Spark 3.5 has no public way to write one with the names in it quoted."""
    match kind:
        case StructType():
            return f"struct<{_fields(kind)}>"
        case ArrayType():
            return f"array<{_type(kind.elementType)}>"
        case MapType():
            return f"map<{_type(kind.keyType)}, {_type(kind.valueType)}>"
    return kind.simpleString()


def _identifier(name: str) -> str:
    return ".".join(f"`{part}`" for part in name.split("."))


def _literal(text: str) -> str:
    """A SQL string. Spark would expand ${...} even there."""
    return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"
