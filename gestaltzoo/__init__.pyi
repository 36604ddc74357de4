from .comparisons.validation import Validation as Validation
from .comparisons.validation import validate as validate
from .displays.checks import InputError as InputError
from .displays.dots import Display as Display
from .displays.reading import example as example
from .displays.reading import read as read
from .displays.reading import read_many as read_many
from .displays.stimuli import blobs as blobs
from .inference.grouping import Grouping as Grouping
from .inference.problem import model as model
from .inference.results import Count as Count
from .inference.results import Evidence as Evidence
from .inference.routes.evidence import count as count
from .inference.routes.evidence import evidence as evidence
from .inference.routes.group import group as group
from .inference.smc.kernel import BatchedKernel as BatchedKernel
from .inference.smc.sampler import smc as smc
from .inference.tree import Tree as Tree
from .models.circular import Circular as Circular
from .models.contract import ObjectClass as ObjectClass
from .models.elliptical import Elliptical as Elliptical

__version__: str
