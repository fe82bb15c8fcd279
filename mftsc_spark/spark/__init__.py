"""The only importer of pyspark: it moves the data and calls `core`."""
