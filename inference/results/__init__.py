"""What the engines return, and how it is shown and saved."""
