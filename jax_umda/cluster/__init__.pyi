from .files import StoreError as StoreError
from .parts import Part as Part
from .parts import rank as rank
from .ranks import connect as connect
from .ranks import shares as shares
from .stored import StoredMap as StoredMap
from .stored import load as load
from .work import run as run
