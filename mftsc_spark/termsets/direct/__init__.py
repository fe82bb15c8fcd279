"""Maximal frequent term sets, found without listing their subsets."""
