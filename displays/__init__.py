"""A display and its geometry; reading it from a file, and making one as a stimulus."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["stimuli"])  # public as gz.stimuli
