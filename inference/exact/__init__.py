"""Exact sums over all groupings."""
