"""A fitted landscape beside its data."""

import numpy as np
from matplotlib.figure import Figure

from ..studies.fitting import Fit
from .canvas import as_text, new_figure, unbox
from .colours import PALETTE

_MOST_REPLICATES, _MOST_ROWS = 6, 40


def plot_fit(fit: Fit) -> Figure:
    """The first few loci and replicates against time, and the clearest coefficients' intervals."""
    figure, (left, right) = new_figure(11, max(4.2, 0.2 * min(len(fit.names), _MOST_ROWS)), 1, 2)
    keys = []
    for locus, colour in enumerate(PALETTE[: fit.landscape.n_loci]):
        observed, predicted = (
            x[:_MOST_REPLICATES, :, locus].T for x in (fit.observed, fit.predicted)
        )
        left.plot(fit.generations, observed, "o", color=colour, ms=3.5, alpha=0.7)
        keys.append(left.plot(fit.generations, predicted, color=colour, lw=1.2)[0])
    names = list(map(as_text, fit.names))
    left.legend(keys, names[: len(keys)], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    left.set(xlabel="generation", ylabel="frequency: observed and predicted", ylim=(-0.03, 1.03))

    shown = np.sort(np.argsort(-abs(fit.coefficients) / fit.standard_errors)[:_MOST_ROWS])
    errors = (fit.interval[:, 1] - fit.coefficients)[shown]
    right.errorbar(
        fit.coefficients[shown], range(len(shown)), xerr=errors, fmt="o", color=PALETTE[4]
    )
    labels = [
        names[row] + " (not identified)" * (fit.names[row] in fit.unidentified) for row in shown
    ]
    right.set_yticks(range(len(shown)), labels)
    right.axvline(0, color="0.2", lw=0.8)
    right.set(xlabel="coefficient, with 95% interval", ylim=(len(shown) - 0.5, -0.5))
    if not fit.converged:
        figure.suptitle("The fit has not converged")
    unbox(left)
    unbox(right)
    return figure
