from mftsc_spark.cli import main

main()
