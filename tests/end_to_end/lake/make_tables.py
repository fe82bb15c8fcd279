"""Writes a Delta and an Iceberg table of the tickets, and deletes the later half of the rows from each."""

import sys

import pyarrow.csv
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

source, folder = sys.argv[1:]
rows, later = pyarrow.csv.read_csv(source).select(["id", "text", "kind"]), "id > 'T-0450'"

write_deltalake(f"{folder}/delta", rows, partition_by=["kind"])
DeltaTable(f"{folder}/delta").delete(later)

catalog = SqlCatalog("lake", uri=f"sqlite:///{folder}/catalog.db")
catalog.create_namespace("support")
table = catalog.create_table("support.tickets", rows.schema, location=f"file://{folder}/iceberg")
table.append(rows)
table.delete(later)
