"""Dots: reading, checking, neighbours and stimulus generators."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["shapes", "stimuli"])  # public as gz.shapes and gz.stimuli
