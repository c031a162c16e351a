"""Looks for other maxima of Firth's likelihood, from many starts at once.

By the Cauchy–Binet formula the penalty's determinant is a sum over sets of as many rows as there
are columns. One set's term alone gives a concave likelihood: that of the data with half an event
and half a non-event added to those rows. Several maxima arise where different sets dominate, so
each start first climbs one set's likelihood, and only then Firth's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitreport.engine.likelihood import Block
from logitreport.rows.matrix import Floats

_FEWEST_STARTS, _MOST_STARTS, _CELLS = 12, 128, 30_000
_STEPS_FOR_A_SET, _STEPS = 14, 34


class Peaks(NamedTuple):
    """Points at or near maxima, with the penalised log-likelihood of each."""

    coefficients: Floats
    values: Floats


class _State(NamedTuple):
    position: Floats
    likelihood: Floats
    chance: Floats
    log_variance: Floats


@dataclass(frozen=True, eq=False)
class Landscape:
    """Holds the rows of a small fit, in coordinates where its covariance is the identity."""

    x: Floats
    events: Floats
    totals: Floats
    offset: Floats
    root: Floats

    @staticmethod
    def of(block: Block, root: Floats) -> "Landscape":
        offset = np.zeros(len(block.x)) if block.offset is None else block.offset
        x = block.x.to_array() @ root
        return Landscape(x, block.events, block.events + block.others, offset, root)

    def _at(self, position: Floats) -> _State:
        log_odds = position @ self.x.T + self.offset
        size = np.abs(log_odds)
        rest = np.log1p(np.exp(-size))
        log_risk, log_other = np.minimum(log_odds, 0) - rest, -np.maximum(log_odds, 0) - rest
        value = log_risk @ self.events + log_other @ (self.totals - self.events)
        return _State(position, value, np.exp(log_risk), -size - 2 * rest)

    def _crossed(self, x: Floats, weights: Floats) -> Floats:
        """A ridge of the size of rounding lets every matrix be inverted."""
        cross = (x.T * weights[:, None]) @ x
        ridge = 1e-14 * np.trace(cross, axis1=1, axis2=2) + 1e-100
        return np.asarray(cross + ridge[:, None, None] * np.eye(x.shape[1]))

    def _leverage(self, state: _State) -> Floats:
        weights = np.exp(state.log_variance) * self.totals
        inverse = np.linalg.inv(self._crossed(self.x, weights))
        return np.asarray(np.vecdot(self.x @ inverse, self.x) * weights).clip(0, 1)

    def peaks(self, start: Floats, held: Floats | None = None, rounds: int = 4) -> Peaks:
        """Searches around `start`, leaving the combinations in `held` unchanged.

        Each later round sets out from where the one before it ended.
        """
        size, width = self.x.shape
        free = np.eye(width) if held is None else np.linalg.svd(held @ self.root)[2][len(held) :].T
        count = int(np.clip(_CELLS // (size * width), _FEWEST_STARTS, _MOST_STARTS))
        position = np.tile(np.linalg.solve(self.root, start), (count, 1))
        random, found = np.random.default_rng(0), []
        for _ in range(rounds):
            found.append(self._climbed(*self._scattered(position, free, random), free))
            position = found[-1].position
        state = _State(*map(np.concatenate, zip(*found, strict=True)))
        weights = np.exp(state.log_variance) * self.totals
        penalty = np.linalg.slogdet(self._crossed(self.x, weights))[1] / 2
        values = state.likelihood + penalty - np.linalg.slogdet(self.root)[1]
        return Peaks(state.position @ self.root.T, values)

    def _scattered(
        self, position: Floats, free: Floats, random: np.random.Generator
    ) -> tuple[_State, Floats]:
        """Gives starts, and for each a set of rows, as the leverage that every row is given."""
        (size, width), count = self.x.shape, len(position)
        # Any set pulls toward smaller log-odds, so half the starts first have theirs stretched.
        log_odds = position @ self.x.T + self.offset
        outward = (free @ np.linalg.lstsq(self.x @ free, log_odds.T)[0]).T
        stretch = (30 ** random.random(count) - 1) * (np.arange(count) % 2)
        state = self._at(position + stretch[:, None] * outward)
        # Sets run from any rows to those that now hold the information, but for one or two.
        ranks = np.argsort(np.argsort(-state.log_variance - np.log(self.totals)))
        keys = random.uniform(0, 4, (count, 1)) * np.log(ranks + width / 2)
        chosen = np.argsort(keys - random.gumbel(size=keys.shape))[:, :width]
        added = np.full(keys.shape, 0.01 / size)
        np.put_along_axis(added, chosen, 1.0, axis=1)
        return state, added

    def _climbed(self, state: _State, added: Floats, free: Floats) -> _State:
        x, reach = self.x @ free, np.full(len(added), 4.0)
        reach += np.linalg.norm(state.position - state.position[0], axis=1) / 4
        for step in range(_STEPS if free.size else 0):
            if step >= _STEPS_FOR_A_SET:
                added = self._leverage(state)
            totals = self.totals + added
            score = (self.events + added / 2 - totals * state.chance) @ x
            information = self._crossed(x, totals * np.exp(state.log_variance))
            move = np.linalg.solve(information, score[..., None])[..., 0]
            # Each start has a region of trust, which grows while its steps go uphill.
            length = np.linalg.norm(move, axis=1) + 1e-300
            taken = np.minimum(length, reach)
            trial = self._at(state.position + move * (taken / length)[:, None] @ free.T)
            bonus = np.vecdot(added, trial.log_variance - state.log_variance) / 2
            rose = trial.likelihood + bonus >= state.likelihood
            for old, new in zip(state, trial, strict=True):
                old[rose] = new[rose]
            reach = np.where(rose, np.maximum(reach, 2 * taken), taken / 4)
        return state

    def rivals(self, peaks: Peaks, here: Floats, value: float) -> list[Floats]:
        """Picks a few distinct points, away from `here`, that may lead higher than its `value`."""
        places = np.linalg.solve(self.root, np.vstack([here, peaks.coefficients]).T).T
        seen = [places[0]]
        found: list[Floats] = []
        for index in np.argsort(-peaks.values):
            if not peaks.values[index] > value - 0.05 or len(found) == 3:
                break
            is_new = np.linalg.norm(seen - places[index + 1], axis=1).min() > 0.1
            if is_new or (not found and peaks.values[index] > value + 1e-6):
                seen.append(places[index + 1])
                found.append(peaks.coefficients[index])
        return found
