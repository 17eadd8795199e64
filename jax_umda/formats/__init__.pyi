from .counts import Counts as Counts
from .counts import load_counts as load_counts
from .loading import load as load
from .loading import save as save
from .samples import load_samples as load_samples
