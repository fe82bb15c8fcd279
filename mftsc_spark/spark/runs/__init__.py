"""The output folder: runs are published whole or not at all, by one writer at a time. See docs/runs.md."""
