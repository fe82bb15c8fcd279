"""A parser for each format that Spark would misread. It streams a `Reading` into batches, with no Spark."""
