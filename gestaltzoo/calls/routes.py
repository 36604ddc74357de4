"""The calls that can run without PyMC or ArviZ."""

from gestaltzoo.calls import for_many
from gestaltzoo.inference.questions import components, groupings

count = for_many(components.count)
evidence = for_many(components.evidence)
group = for_many(groupings.group)
