"""What is new in a night's rows: emerging term sets and spikes. See docs/alerts.md."""
