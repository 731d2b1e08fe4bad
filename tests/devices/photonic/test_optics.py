from itertools import product

import numpy as np
import pytest

from qurious.devices.photonic import Imperfections, Plate, coincidence_chances
from qurious.devices.photonic._optics import MEMBERS, jones, pattern_rates

FOUR = [Plate(arm, arm) for arm in "abcd"]


@pytest.mark.parametrize(
    ("angles", "visibility", "shares", "passed"),
    [
        ([22.5] * 4, 1, [0.5, 0, 0, 0.5], 0.5),
        ([22.5] * 4, 0, [0.25] * 4, 0.5),
        ([10, 25, 35, 50], 0.9, [0.10246671, 0.13581847, 0.07649254, 0.68522228], 0.43348889),
    ],
)
def test_values_computed_with_perceval(angles, visibility, shares, passed):
    (chances,) = coincidence_chances(FOUR, [angles], True, visibility)
    assert chances.sum() == pytest.approx(passed, abs=1e-8)
    assert chances / chances.sum() == pytest.approx(shares, abs=1e-8)


def retarder(angle_deg, retardance_deg):
    c, s = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    turn = np.array([[c, -s], [s, c]])
    return turn @ np.diag(np.exp(0.5j * np.radians(retardance_deg) * np.array([-1, 1]))) @ turn.T


def test_a_plate_is_a_turned_retarder():
    assert jones(np.array([17.0]), np.array([171.0]))[0] == pytest.approx(retarder(17, 171))


def test_clicks_agree_with_pulses_simulated_photon_by_photon():
    """A bright, lossy, leaky and dark bench, on which every flaw matters."""
    flaws = Imperfections(
        pulse_rate_hz=1e6,
        source_error=0.1,
        leak=0.08,
        visibility=0.7,
        efficiency=(0.7, 0.5, 0.6, 0.8),
        dark_hz=1e5,
        window_ns=200,
    )
    angles, errors = np.array([10.0, 25, 35, 50]), np.array([9.0, -7, 5, 12])
    rate = 0.4 * flaws.pulse_rate_hz * 0.6 * 0.6  # 0.8 pairs a pulse
    a, b, c, d = map(retarder, angles, 180 + errors)
    t, r, zero = np.sqrt(0.92), 1j * np.sqrt(0.08), np.zeros((2, 2))
    splitter = np.array([[t, 0, r, 0], [0, r, 0, t], [r, 0, t, 0], [0, t, 0, r]])
    U = np.block([[c, zero], [zero, d]]) @ splitter @ np.block([[a, zero], [zero, b]])
    events, chances = [], []  # where a pair's photons end; 4 is nowhere
    for p, q in product(range(2), repeat=2):
        born, passes = (0.45 if p == q else 0.05), (0.08 if p else 0.92)
        first, second = U[:, p], U[:, 2 + q]
        for i, j in product(range(4), repeat=2):
            same = abs(first[i] * second[j] + first[j] * second[i]) ** 2 / 2
            events.append((i, j))
            chances.append(born * passes * (0.7 * same + 0.3 * abs(first[i] * second[j]) ** 2))
        events += [(4, j) for j in range(4)]
        chances += list(born * (1 - passes) * abs(second) ** 2)

    rng, n = np.random.default_rng(0), 300_000
    pulses = np.repeat(np.arange(n), rng.poisson(0.8, n))
    ends = np.array(events)[rng.choice(len(events), len(pulses), p=chances)]
    ends = np.where(ends < 4, ends ^ (rng.random(ends.shape) < 0.08), 4)
    ends = np.where(rng.random(ends.shape) < np.array([*flaws.efficiency, 0])[ends], ends, 4)
    clicks = rng.poisson(0.02, (n, 5)) > 0
    clicks[pulses[:, None], ends] = True
    counted = np.bincount(clicks[:, :4] @ [1, 2, 4, 8], minlength=16)

    expected = pattern_rates(FOUR, angles[None], True, flaws, rate, errors)[0] * n / 1e6
    expected[MEMBERS.sum(axis=1) == 1] -= 0.8 * 1e5 * n / 1e6  # dark counts between the windows
    assert np.abs((counted - expected)[1:] / np.sqrt(expected[1:])).max() < 4
    assert expected[15] > 100


def test_triples_grow_as_the_square_of_the_rate():
    flaws, diagonal = Imperfections.none(pulse_rate_hz=80e6), np.array([[22.5]])
    for rate in (1e3, 1e4):
        rates = pattern_rates([Plate("p")], diagonal, False, flaws, rate)[0]
        assert rates[0b111] == pytest.approx((rate / 2) ** 2 / 80e6, rel=1e-3)
