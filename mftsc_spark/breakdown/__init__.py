"""Topics against other columns: what moves a measure, and where a topic is common. See docs/measures.md."""
