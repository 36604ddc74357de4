"""Dots: reading, checking, neighbours and stimulus generators."""
