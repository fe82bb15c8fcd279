"""Every setting and its default, in one group for each stage."""
