"""Greedy Bayesian hierarchical clustering, and the posterior over the groupings that its tree holds."""
