"""The commands on stimuli, observers and people's responses."""
