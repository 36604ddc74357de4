"""The calls on an outline."""

from gestaltzoo.calls import guarding
from gestaltzoo.inference import completion
from gestaltzoo.inference import parts as skeletons

complete = guarding(completion.complete)
parts = guarding(skeletons.parts)
