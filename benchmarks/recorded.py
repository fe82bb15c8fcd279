"""Whether a change moved any row: FOLDER [--record]

Clusters a few corpora through Spark, and compares a digest of each run's assignments with recorded.json.
A change that is meant to move rows records them again. Another processor or NumPy may round differently.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from labelled import print_header, print_row
from peers import mllib_session

from mftsc_spark.commands.cluster import cluster
from mftsc_spark.settings.command_settings import ClusterSettings

RECORDED = Path(__file__).with_name("recorded.json")
# A run continues the one before it when they share a folder.
RUNS = {
    "bbc": ("bbc", "a", {"k": 5}),
    "bbc, continued with one more": ("bbc", "a", {"k": 6}),
    "bbc, no k": ("bbc", "b", {}),
    "bbc, no refinement": ("bbc", "c", {"k": 5, "refine": False}),
    "banking77, sampled": ("banking77", "d", {"k": 77, "sample_rows": 8000}),
    "20news": ("20news", "e", {"k": 20}),
    "de-news": ("de-news", "f", {"k": 9}),
    "zh-titles": ("zh-titles", "g", {"k": 10}),
    "r8, mftsc": ("r8", "h", {"k": 8, "method": "mftsc"}),
    "r8, mftsc, no refinement": ("r8", "i", {"k": 8, "method": "mftsc", "refine": False}),
    "wap, cgftp": ("wap", "j", {"k": 20, "method": "cgftp"}),
    "wap, cgftp, no refinement": ("wap", "k", {"k": 20, "method": "cgftp", "refine": False}),
}


def digest(source: Path, out: Path, run_id: str, settings: dict[str, object]) -> str:
    given = {"out": str(out), "run_id": run_id, "text": ["text"], "id": "id"} | settings
    cluster(mllib_session(), [str(source)], ClusterSettings(**given))
    columns = ["id", "cluster_id", "subtopic_id", "score", "status"]
    rows = pq.read_table(out / "runs" / run_id / "assignments", columns=columns).sort_by("id")
    return hashlib.sha256(json.dumps(rows.to_pydict()).encode()).hexdigest()[:16]


if __name__ == "__main__":
    folder, recording = Path(sys.argv[1]), "--record" in sys.argv
    recorded, found = {} if recording else json.loads(RECORDED.read_text()), {}
    print_header("Run", "Assignments")
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, (corpus, out, settings)) in enumerate(RUNS.items()):
            found[name] = digest(folder / f"{corpus}.parquet", Path(scratch, out), str(number), settings)
            print_row(
                name, found[name] if recording else "same" if found[name] == recorded[name] else "CHANGED"
            )
    if recording:
        RECORDED.write_text(json.dumps(found, indent=1) + "\n")
    sys.exit(not recording and found != recorded)
