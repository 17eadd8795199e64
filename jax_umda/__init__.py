"""Wright's equation and its attractor basins, in JAX."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so `--help` need not load JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
