"""Tempered SMC on any PyMC model."""
