"""One call on many displays: in parallel, saved as it goes, and gathered into one table."""
