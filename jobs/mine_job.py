"""Mine maximal term sets: spark-submit jobs/mine_job.py INPUT --out DIR --min-support X"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["mine", *sys.argv[1:]])
