"""karar turns a real table into a classifier that its user can defend.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that the command
line starts without the numerical libraries.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
