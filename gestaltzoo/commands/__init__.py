"""The commands, one file a topic. They import nothing heavy until one runs."""
