"""The call that sets observers against people's responses."""

from gestaltzoo.calls import guarding
from gestaltzoo.observers import fitting

fit = guarding(fitting.fit, n_inputs=2)
