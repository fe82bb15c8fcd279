"""Add new rows to the topics in a folder: spark-submit jobs/update_job.py INPUT --out DIR"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["update", *sys.argv[1:]])
