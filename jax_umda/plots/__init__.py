"""Figures. Each function returns a Matplotlib figure, and counts loci from 1, as the paper does."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
