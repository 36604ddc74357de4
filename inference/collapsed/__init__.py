"""SMC over groupings, with the objects' parameters integrated out."""
