"""Pure algorithms on arrays: no pyspark, no I/O."""
