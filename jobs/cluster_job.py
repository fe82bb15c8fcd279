"""Find topics with the default method: spark-submit jobs/cluster_job.py INPUT --out DIR"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["cluster", *sys.argv[1:]])
