"""The calls that set results against each other."""

from gestaltzoo.calls import for_many, guarding
from gestaltzoo.comparisons import diagnostics, named, objects, overview, posteriors, validation

compare = for_many(overview.compare)
compare_hypotheses = guarding(named.compare_hypotheses)
compare_objects = for_many(objects.compare_objects)
compare_posteriors = for_many(posteriors.compare_posteriors)
diagnose = guarding(diagnostics.diagnose)
validate = for_many(validation.validate)
