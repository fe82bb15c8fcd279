"""A catalog table on the listed assignments: on one folder, or with a partition for each run."""

import logging
import re
from collections.abc import Sequence

from pyspark.sql import types as T

from mftsc_spark.errors import UserError
from mftsc_spark.spark.globs import GLOB
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.manifest import Manifest
from mftsc_spark.spark.runs.shared_schema import shared_schema
from mftsc_spark.spark.runs.stored_run import StoredRun

log = logging.getLogger(__name__)

_IN_HIVE = re.compile(r"boolean|(tiny|small|big)?int|float|double|decimal.*|string.*|binary|date|timestamp")

# Table properties.
_OWNER = "mftsc.out"  # the output folder that the table belongs to
_AWAY = "mftsc.away"  # of a partitioned table: the one run whose partition may be on a draft, or _NONE
_NONE = "-"


def check_table(out: HadoopPath, name: str) -> dict[str, str]:
    """Our table's properties, if it exists yet. Refuses a name that we cannot or must not take."""
    spark, database = out.hadoop.spark, name.rpartition(".")[0]
    if GLOB.search(out.uri):
        raise UserError(
            f"--table {name} cannot be on {out.uri}: engines take * ? [ ] {{ }} and \\ in a table's location "
            "as a pattern. Choose an --out without them."
        )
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
    schema = _for_any_engine(run.frame(part).schema)
    if properties and spark.table(table).dtypes == _types(schema):
        spark.sql(f"ALTER TABLE {table} SET LOCATION {location}")
        return
    spark.sql(f"DROP TABLE IF EXISTS {table}")  # It is external, so its files stay.
    spark.sql(
        f"CREATE TABLE {table} ({_fields(schema)}) USING parquet LOCATION {location} "
        f"TBLPROPERTIES ('{_OWNER}' = {_literal(out.uri)})"
    )


def _point_at_each(out: HadoopPath, table: str, properties: dict[str, str], runs: Sequence[Manifest]) -> None:
    spark, schema = out.hadoop.spark, _for_any_engine(shared_schema(out, runs))
    if _AWAY not in properties or dict(spark.table(table).dtypes) != dict(_types(schema)):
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


def _for_any_engine(schema: T.StructType) -> T.StructType:
    """With one column that Hive cannot describe, Spark stores the whole table in a form of its own."""
    kept = T.StructType()
    for field in schema:
        if (kind := _in_hive(field.dataType)) is not None and "," not in field.name:
            kept.add(field.name, kind)
        else:
            log.warning(
                "A metastore cannot describe column %r, so it is only in the table's files", field.name
            )
    return kept


def _in_hive(kind: T.DataType) -> T.DataType | None:
    match kind:
        case T.TimestampNTZType():
            return T.TimestampType()
        case T.UserDefinedType():
            return _in_hive(kind.sqlType())
        case T.ArrayType():
            element = _in_hive(kind.elementType)
            return element and T.ArrayType(element)
        case T.MapType():
            key, value = _in_hive(kind.keyType), _in_hive(kind.valueType)
            return key and value and T.MapType(key, value)
        case T.StructType():
            kinds = {field.name: _in_hive(field.dataType) for field in kind}
            fields = [
                T.StructField(name, it) for name, it in kinds.items() if it and re.fullmatch(r"\w+", name)
            ]
            return T.StructType(fields) if len(fields) == len(kind) else None
    return kind if _IN_HIVE.fullmatch(kind.simpleString()) else None


def _types(schema: T.StructType) -> list[tuple[str, str]]:
    return [(field.name, field.dataType.simpleString()) for field in schema]


def _fields(struct: T.StructType) -> str:
    return ", ".join(f"`{field.name.replace('`', '``')}` {_type(field.dataType)}" for field in struct)


def _type(kind: T.DataType) -> str:
    """In SQL. Spark 3.5 has no public way to write one with the names in it quoted."""
    match kind:
        case T.StructType():
            return f"struct<{_fields(kind)}>"
        case T.ArrayType():
            return f"array<{_type(kind.elementType)}>"
        case T.MapType():
            return f"map<{_type(kind.keyType)}, {_type(kind.valueType)}>"
    return kind.simpleString()


def _identifier(name: str) -> str:
    return ".".join(f"`{part}`" for part in name.split("."))


def _literal(text: str) -> str:
    """A SQL string. Spark would expand ${...} even there."""
    return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"
