"""The calls that set results against each other."""

from gestaltzoo.calls import for_many
from gestaltzoo.comparisons import objects, overview, posteriors, validation

compare = for_many(overview.compare)
compare_objects = for_many(objects.compare_objects)
compare_posteriors = for_many(posteriors.compare_posteriors)
validate = for_many(validation.validate)
