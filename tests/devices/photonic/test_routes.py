from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qurious.devices.photonic import Motion, plan_route, u_route

PERIODS = np.array([90.0, 90, 180])


def batch(rng, n, sweeps):
    angles = rng.uniform(-90, 180, (n, 3))
    if sweeps:
        angles[:, 1:] = rng.uniform(0, 90, (sweeps, 2))[rng.integers(sweeps, size=n)]
    return angles, rng.uniform(-400, 400, 3)


def move_times(angles, start, motion):
    points = np.vstack([angles, start])
    gaps = (points[:, None] - points) % PERIODS
    gaps = np.minimum(gaps, PERIODS - gaps)
    each = np.where(gaps > 1e-6, motion.settle_seconds + gaps / motion.speed_deg_per_s, 0)
    return each.max(axis=2) if motion.together else each.sum(axis=2)


def optimum(times):
    n = len(times) - 1
    best, subsets = np.full((1 << n, n), np.inf), np.arange(1 << n)
    best[1 << np.arange(n), np.arange(n)] = times[n, :n]
    for size in range(2, n + 1):
        for end in range(n):
            chosen = subsets[(np.bitwise_count(subsets) == size) & (subsets >> end & 1 == 1)]
            best[chosen, end] = (best[chosen ^ 1 << end] + times[:n, end]).min(axis=1)
    return best[-1].min()


@pytest.mark.parametrize("together", [False, True])
def test_a_small_batch_beats_or_equals_every_order(together):
    motion, (angles, start) = Motion(together=together), batch(np.random.default_rng(0), 7, 3)
    times, orders = move_times(angles, start, motion), np.array([*permutations(range(7))])
    least = (times[-1, orders[:, 0]] + times[orders[:, :-1], orders[:, 1:]].sum(axis=1)).min()
    assert plan_route(angles, start, PERIODS, motion).seconds == pytest.approx(least)
    assert optimum(times) == pytest.approx(least)


@given(st.integers(0, 999), st.integers(9, 14), st.integers(0, 5), st.booleans(), st.booleans())
def test_within_five_percent_of_the_optimum(seed, n, sweeps, together, settles):
    motion = Motion(settle_seconds=0.03 * settles, together=together)
    angles, start = batch(np.random.default_rng(seed), n, sweeps)
    least = optimum(move_times(angles, start, motion))
    assert least - 1e-9 <= plan_route(angles, start, PERIODS, motion).seconds <= 1.05 * least


@given(st.sampled_from([0, 1, 2, 30, 127, 128, 129, 130, 700]), st.integers(0, 5), st.booleans())
def test_a_route_reaches_every_setting_and_never_trails_the_u(n, sweeps, together):
    motion, (angles, start) = Motion(together=together), batch(np.random.default_rng(n), n, sweeps)
    ours, theirs = (plan(angles, start, PERIODS, motion) for plan in (plan_route, u_route))
    assert ours.seconds <= theirs.seconds + 1e-9
    for route in (ours, theirs):
        assert sorted(route.order) == list(range(n))
        periods = (start + np.cumsum(route.turns_deg, axis=0) - angles[route.order]) / PERIODS
        assert periods == pytest.approx(np.rint(periods), abs=1e-6)
    times = move_times(angles, start, motion)
    assert ours.seconds == pytest.approx(times[np.r_[n, ours.order][:-1], ours.order].sum())


def test_the_u_sweeps_out_and_back():
    angles = [[x, t] for t in (10, 32.5) for x in (80, 5, 40)]
    route = u_route(angles, start_deg=[5, 10])
    assert route.order.tolist() == [1, 2, 0, 3, 5, 4]
    assert route.travel_deg == pytest.approx(75 + 22.5 + 75)
    assert plan_route(angles, start_deg=[5, 10]).travel_deg < route.travel_deg


def test_scattered_settings_stay_near_their_neighbours():
    angles = np.random.default_rng(0).uniform(0, 90, (3000, 2))
    # The best tour of n random points in a unit square, by city blocks, is about 0.89 sqrt(n).
    assert plan_route(angles).travel_deg < 1.35 * 0.89 * 90 * np.sqrt(3000)
