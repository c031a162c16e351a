"""Makes up example people whose risks span those of the sample. None is anyone's record."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from logitreport.estimands.by_level import round_median
from logitreport.formula.syntax import Scalar
from logitreport.results.factors import Factors
from logitreport.results.report import Results
from logitreport.sample.groups import Group

_EXAMPLES, _MOST_CANDIDATES = 4, 2000
_SAME_EXPOSURE = 8
"""A cost, on the scale of the log of how rare a mix is."""


def usual_person(results: Results) -> dict[str, Scalar]:
    """Gives each variable's commonest level, or a round value near its median."""
    return {
        name: each.typical if each.levels or not each.spread else round_median(each)
        for name, each in results.variables.items()
    }


def spanning_people(
    results: Results, factors: Factors, choices: Mapping[str, Sequence[Group]], least: float
) -> list[dict[str, Scalar]]:
    """Picks, for each of a few evenly spaced log-odds, the likeliest mix of `choices` near it.

    Each variable's choices go from its lowest risk to its highest. Risks within `least` of 0 or 1
    would all read alike, so the span stops there.
    """
    shape = [len(each) for each in choices.values()]
    places = np.arange(total := math.prod(shape))
    if total > _MOST_CANDIDATES:
        places = np.sort(np.random.default_rng(0).choice(places, _MOST_CANDIDATES, replace=False))
    people = [usual_person(results)] * len(places)
    rarity, sameness = np.zeros(len(places)), np.zeros((_EXAMPLES, len(places)))
    for (name, groups), picks in zip(choices.items(), np.unravel_index(places, shape), strict=True):
        people = [one | {name: groups[k].value} for one, k in zip(people, picks, strict=True)]
        sizes = results.group_sizes(name)
        rarity -= np.log([sizes.get(each, 1) for each in groups])[picks]
        if name == results.options.exposure and factors.is_clear(name):
            # The page is about the exposure, so the first and last people should differ in it.
            middle = (len(groups) - 1) / 2
            sameness[[0, -1]] = _SAME_EXPOSURE * np.array([picks >= middle, picks <= middle])
    candidates, support = results.examples(people), results.model.support
    log_odds = candidates.predictions["log_odds"].to_numpy()
    if support:
        rarity += support.distances(candidates.table) / 2
    log_odds = np.where(factors.are_unusual(candidates), np.nan, log_odds)
    if np.isnan(log_odds).all():
        return []
    low, high = (support and support.log_odds) or np.nanquantile(log_odds, [0.05, 0.95])
    reach = math.log((1 - least) / least)
    if low < reach - 1 and high > 1 - reach:
        low, high = max(low, -reach), min(high, reach)
    misses = (log_odds - np.linspace(low, high, _EXAMPLES)[:, None]) / max(high - low, 1e-6)
    best = np.nanargmin((20 * misses) ** 2 / 2 + rarity + sameness, axis=1)
    return [people[each] for each in sorted(set(best.tolist()), key=lambda k: log_odds[k])]
