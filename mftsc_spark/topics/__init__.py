"""Topics: how a document gets one, and how one keeps its id from fit to fit."""
