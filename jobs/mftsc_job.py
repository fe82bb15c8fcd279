"""Find topics with the MFTSC paper's method: spark-submit jobs/mftsc_job.py INPUT --out DIR

It mines the maximal term sets, broadcasts them, groups them, merges the groups' covers and classifies every
row: see mftsc_spark/methods/mftsc.py.
"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["cluster", "--method", "mftsc", *sys.argv[1:]])
