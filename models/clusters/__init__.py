"""Gaussian clusters: circular, elliptical, and with a prior on their aspect ratio."""
