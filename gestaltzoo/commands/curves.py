"""The commands on outlines."""
