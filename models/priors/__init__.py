"""Priors on groupings."""
