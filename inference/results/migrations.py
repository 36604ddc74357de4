"""How the records of earlier formats become those of the present one."""

from typing import Any

import numpy as np

from gestaltzoo.models.priors.processes import DirichletProcess

# Format 1 named a record by its module and class. No two that it could hold had the same class name.
FORMAT_1_TAGS = {
    "AnyOf": "any_of", "AspectRatio": "aspect_ratio", "LeaveOneOut": "leave_one_out",
    "ObjectComparison": "object_comparison", "PosteriorComparison": "posterior_comparison",
    "PublishedContour": "published_contour", "PublishedPart": "published_part", "Settings": "perception_settings",
}  # fmt: skip


def from_format_1(path: str, fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A record's tag and fields, from its `module:Class` and its fields, which are already loaded."""
    name = path.partition(":")[2]
    tag = FORMAT_1_TAGS.get(name, name.lower())
    if tag == "tree":
        fields["prior"] = DirichletProcess(fields.pop("alpha"))
    elif tag in ("grouping", "parts", "percept"):
        alpha = fields.pop("alpha")  # a fixed one was a grid of one value
        fields["prior"] = DirichletProcess(alpha if len(alpha.values) > 1 else alpha.description)
        fields["sampler"] = "collapsed" if fields["method"] == "smc" else None
    elif tag == "evidence" and fields["method"] == "smc":
        fields["sampler"] = "tempered" if "start" in fields["settings"] else "collapsed"
    elif tag == "sample":
        labels, _ = fields.pop("labels"), fields.pop("log_joint")  # which follows from the labels
        fields = {"labels": labels, "origins": np.indices(labels.shape[:2])[0], "stages": fields}
    return tag, fields
