"""The calls on an outline."""

from gestaltzoo.calls import guarding
from gestaltzoo.inference.outlines import completion
from gestaltzoo.inference.outlines import parts as skeletons

complete = guarding(completion.complete)
parts = guarding(skeletons.parts)
