from .continuation import Sweep, continuation
