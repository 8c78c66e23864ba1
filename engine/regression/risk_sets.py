"""Who is at risk at each event, and the cumulative hazards that follow. Leading axes of values are a batch."""

import numpy as np

from engine.arrays import Floats, Integers


def risk_order(time: Floats, event: Floats) -> Integers:
    """The rows that last until the first event, latest first, so that those still to leave are a run from the first."""
    time = _comparable(time, time)
    order = np.lexsort((event, -time))
    return order[time[order] >= time[event > 0].min(initial=np.inf)]


def _comparable(moments: Floats, time: Floats) -> Floats:
    """Times found by subtraction differ by rounding error where they should be tied."""
    return (moments / np.float64(time.max() or 1)).round(10)


class RiskSets:
    """Of rows in `risk_order`, with at least one event. A row is at risk in (entry, time]."""

    def __init__(self, time: Floats, event: Floats, entry: Floats | None = None) -> None:
        self.events = np.flatnonzero(event)
        moments = _comparable(time[self.events], time)
        self.firsts = np.flatnonzero(np.diff(moments, prepend=np.inf))
        self.times = time[self.events[self.firsts]]  # of events, latest first
        self.ties = np.diff(self.firsts, append=len(self.events))
        self.tied = len(self.firsts) < len(self.events)
        # Efron: the k-th of d tied events meets a risk set from which k/d of each of them has gone.
        self._gone = (np.arange(len(self.events)) - self.firsts.repeat(self.ties)) / self.ties.repeat(self.ties)
        self._through = self.events[self.firsts] + self.ties
        self._delayed = entry is not None
        if entry is not None:
            entry, moments = _comparable(entry, time), moments[self.firsts]
            self._by_entry = np.argsort(-entry)
            self._yet_to_enter = np.searchsorted(-entry[self._by_entry], -moments, side="right")
            self._after_entry = np.searchsorted(-moments, -entry)

    def at_risk(self, values: Floats) -> Floats:
        """Sum the rows' values over the risk set of each of `times`."""
        sums = np.add.reduceat(values, np.append(0, self._through[:-1]), axis=-1).cumsum(axis=-1)
        if self._delayed:
            sums -= _running(values[..., self._by_entry])[..., self._yet_to_enter]
        return sums

    def while_at_risk(self, values: Floats) -> Floats:
        """For each row, sum the values of those `times` at which it was at risk: `at_risk` transposed."""
        until = _running(values[..., ::-1])[..., ::-1]
        sums = until[..., :-1].repeat(np.diff(self._through, prepend=0), axis=-1)
        if self._delayed:
            sums -= until[..., self._after_entry]
        return sums

    def efron_at_risk(self, values: Floats) -> Floats:
        """As `at_risk`, for each event."""
        if not self.tied:
            return self.at_risk(values)
        failing = self.each_time(values.take(self.events, axis=-1))
        return self.each_event(self.at_risk(values)) - self._gone.astype(values.dtype) * self.each_event(failing)

    def efron_while_at_risk(self, values: Floats) -> Floats:
        """As `while_at_risk`, from a value for each event."""
        if not self.tied:
            return self.while_at_risk(values)
        sums = self.while_at_risk(self.each_time(values))
        sums[..., self.events] -= self.each_event(self.each_time(values * self._gone.astype(values.dtype)))
        return sums

    def each_time(self, values: Floats) -> Floats:
        """Sum the values of tied events."""
        return np.add.reduceat(values, self.firsts, axis=-1)

    def each_event(self, values: Floats) -> Floats:
        return values.repeat(self.ties, axis=-1)

    def tied_mean(self, values: Floats) -> Floats:
        """Each event's value, averaged with those of the events tied with it."""
        return self.each_event(self.each_time(values) / self.ties.astype(values.dtype))

    def breslow(self, risk: Floats, weights: Floats | None = None) -> Floats:
        """The baseline hazard's step at each of `times`, given the rows' relative risks."""
        if weights is None:
            return self.ties.astype(risk.dtype) / self.at_risk(risk)
        return self.each_time(weights[self.events]) / self.at_risk(risk * weights)


def _running(values: Floats) -> Floats:
    return np.cumulative_sum(values, axis=-1, include_initial=True)


def hazard_steps(time: Floats, event: Floats, risk: Floats) -> tuple[Floats, Floats]:
    """The times of events in rising order, and Breslow's step at each."""
    if not len(rows := risk_order(time, event)):
        return np.zeros(0), np.zeros(0)
    sets = RiskSets(time[rows], event[rows])
    return sets.times[::-1], sets.breslow(risk[rows])[::-1]


def nelson_aalen(time: Floats, event: Floats) -> Floats:
    """The cumulative hazard at each row's own time: Breslow's, where everyone has the same risk."""
    hazard = np.zeros(len(time))
    time = np.unique(time, return_inverse=True)[1].astype(float)  # ranks, so that only equal times are tied
    if len(rows := risk_order(time, event)):
        sets = RiskSets(time[rows], event[rows])
        hazard[rows] = sets.while_at_risk(sets.breslow(np.ones(len(rows))))
    return hazard
