"""What each command does, from its settings to a published run."""
