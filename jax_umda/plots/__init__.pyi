from .basins import plot_basins as plot_basins
from .equilibria import plot_fixed_points as plot_fixed_points
from .equilibria import plot_sweep as plot_sweep
from .fit import plot_fit as plot_fit
from .fixation import plot_fixation as plot_fixation
from .found import plot_found as plot_found
from .landscape import plot_landscape as plot_landscape
from .runs import plot_run as plot_run
