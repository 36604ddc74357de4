"""Sequential Monte Carlo on any continuous PyMC model."""
