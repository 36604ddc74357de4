"""Object classes, each a PyMC model with a fast score, and the priors on groupings."""
