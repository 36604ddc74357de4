"""The public questions, each answered by the engine that the user names or that suits the display."""
