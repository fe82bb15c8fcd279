"""The ways to a first clustering: the default one and the two papers'."""
