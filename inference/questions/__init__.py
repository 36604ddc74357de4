"""The public questions. Each checks its arguments, and asks the engine that the user names or that suits."""
