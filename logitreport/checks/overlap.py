"""Whether rows that were given for validation are among the fitted ones."""

import numpy as np
from scipy import special

from logitreport.estimands.ranking import Ranking

_ROUNDING = 2.0**-32
_BEYOND_CHANCE = 1e-9


def shares_rows(own: Ranking, new: Ranking) -> bool:
    """Whether far more of the new log-odds equal a fitted one than could by coincidence.

    False where that cannot be told, as when a few categories make every row like many others.
    """
    if own.slack or new.slack:
        return False
    # A stranger matches a fitted row about as often as a fitted row matches another. The
    # square root leaves a wide margin for a population that differs.
    counts = own.events + own.others
    chance = np.sqrt(min((counts[counts > 1].sum() + 3) / counts.sum(), 1))
    first, last = (
        np.searchsorted(own.log_odds, new.log_odds + margin) for margin in (-_ROUNDING, _ROUNDING)
    )
    matched = np.count_nonzero(last > first)
    return bool(special.bdtrc(matched - 1, len(new.log_odds), chance) < _BEYOND_CHANCE)
