"""Updates of a large lake, as whole commands: LAKE FOREIGN.parquet CLASS SCRATCH

LAKE is a folder of Parquet files, such as the x10 that `speed` makes. A night of 42,000 of its rows is timed
beside the floor. Then all its rows come again as one night, with fifty of FOREIGN's CLASS among them.
"""

import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from labelled import print_header, print_row, read
from timing import MFTSC, ours, peer, timed

K, NIGHT, ROUNDS, FOREIGN = 33, 42_000, 2, 50


def latest(out):
    return json.loads(
        (out / "runs" / json.loads((out / "latest.json").read_text())["run"] / "run.json").read_text()
    )


def show(name, timing, out=None):
    record = latest(out) if out else {"alerts": [], "stage_seconds": ""}
    alerts = [(each["name"], each["rows"], each["expected"]) for each in record["alerts"]]
    print_row(name, f"{timing.seconds:.1f}", f"{timing.gigabytes:.1f}", alerts, record["stage_seconds"])


if __name__ == "__main__":
    lake, foreign, scratch = map(Path, (sys.argv[1], sys.argv[2], sys.argv[4]))
    scratch.mkdir(parents=True, exist_ok=True)
    out, night, posts = scratch / "topics", scratch / "night.parquet", scratch / "posts.parquet"
    rows = pq.read_table(min(lake.glob("*.parquet")))[:NIGHT]
    pq.write_table(rows, night, row_group_size=10_000)
    texts, classes = read(foreign)
    added = [
        {"id": f"post-{n}", "text": text} for n, text in enumerate(texts[classes == sys.argv[3]][:FOREIGN])
    ]
    pq.write_table(pa.Table.from_pylist(added, rows.schema), posts)

    print_header("Command", "Seconds", "GB", "Alerts: name, rows, expected", "Stages")
    show("cluster", ours("cluster", lake, "-k", K, "--run-id", 1, out=out), out)
    for _ in range(ROUNDS):
        show("floor", peer("floor", night, scratch / "peer"))
        show("update", timed(*MFTSC, "update", night, "--run-id", 2, "--out", out), out)
    show(
        "update, all rows and the posts",
        timed(*MFTSC, "update", lake, posts, "--run-id", 3, "--out", out),
        out,
    )
