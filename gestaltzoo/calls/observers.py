"""The calls that say what an observer would see."""

from gestaltzoo.calls import for_many
from gestaltzoo.observers import orientation, perception

orient = for_many(orientation.orient)
perceive = for_many(perception.perceive)
