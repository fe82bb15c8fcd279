"""Find topics with the CGFTP paper's method: spark-submit jobs/cgftp_job.py INPUT --out DIR"""

import sys

from mftsc_spark.cli import main

if __name__ == "__main__":
    main(["cluster", "--method", "cgftp", *sys.argv[1:]])
