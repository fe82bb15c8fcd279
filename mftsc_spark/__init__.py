"""Find and name the topics in a pile of text, on Apache Spark."""
