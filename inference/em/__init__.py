"""Gaussian mixtures fitted by EM, for BIC and Laplace's method."""
