"""Maximal frequent term sets: mining them, grouping them by k-mismatch, and merging groups by overlap."""
