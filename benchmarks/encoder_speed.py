"""`cluster` with and without an encoder, cold, beside the time to encode every row: LARGE_FOLDER K SCRATCH"""

import json
import sys
from pathlib import Path

import pyarrow.dataset as ds
from labelled import print_header, print_row
from meaning import ENCODER, seconds_to_encode
from sentence_transformers import SentenceTransformer
from timing import ours

TIMED_ROWS = 5000

if __name__ == "__main__":
    source, k, out = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]) / "out"
    print_header("Command", "Seconds", "Ratio to the first row", "Peak GB", "Stages")
    seconds = []
    for flags in ([], ["--encoder", ENCODER]):
        timing = ours("cluster", source, "-k", k, *flags, out=out)
        record = json.loads(next(out.glob("runs/*/run.json")).read_text())
        seconds.append(timing.seconds)
        figures = f"{timing.seconds:.0f}", f"{timing.seconds / seconds[0]:.2f}", f"{timing.gigabytes:.1f}"
        print_row(" ".join(["cluster", *flags]), *figures, record["stage_seconds"])
    rows = ds.dataset(source)
    texts = rows.head(TIMED_ROWS, columns=["text"])["text"].to_pylist()
    every_row = seconds_to_encode(SentenceTransformer(ENCODER), texts) * rows.count_rows() / len(texts)
    print_row("Encoding every row", f"{every_row:.0f}", f"{every_row / seconds[0]:.0f}")
