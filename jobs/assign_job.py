"""Assign new rows with a saved model: spark-submit jobs/assign_job.py MODEL INPUT --out DIR"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["assign", *sys.argv[1:]])
