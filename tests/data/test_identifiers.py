"""Identifiers and time stamps are left out, and measurements that resemble them are not."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from qurious.data import load_dataset

N = 200
RNG = np.random.default_rng(0)
CODES = np.sort(RNG.choice(np.arange(10_000, 100_000), N, replace=False))
MOMENTS = pd.date_range("2024-01-01", periods=N, freq="7h")
SECONDS = 1_700_000_000 + 977 * np.arange(N)
# Two batches of sample codes of different lengths, with some samples measured twice.
BATCHES = np.concatenate([CODES[:100] + 1_000_000, CODES[100:180] * 7, CODES[:20] + 1_000_000])

LEAKS = {
    "rising codes": ("tag", CODES),
    "falling codes": ("tag", CODES[::-1]),
    "codes in batches": (None, BATCHES),
    "shuffled codes without a name": (None, RNG.permutation(BATCHES)),
    "shuffled codes with a name": ("accession", RNG.permutation(CODES)),
    "shuffled long codes": ("tag", RNG.permutation(CODES + 48_000_000)),
    "shuffled dense codes": ("tag", RNG.permutation(600)[:N]),
    "a counter that restarts": (None, np.arange(N) % 70),
    "prefixed codes": ("tag", [f"AB-{code}" for code in CODES]),
    "repeated prefixed codes": ("tag", [f"P{at // 4:03}" for at in range(N)]),
    "moments": ("when", MOMENTS),
    "shuffled moments": (None, RNG.permutation(MOMENTS)),
    "two days": ("day", ["2024-03-01", "2024-03-08"] * (N // 2)),
    "times of day in order": ("at", [f"{8 + at // 60}:{at % 60:02}" for at in range(N)]),
    "epoch seconds": (None, RNG.permutation(SECONDS)),
    "epoch seconds with fractions": ("x", SECONDS + 0.25),
    "epoch milliseconds": ("x", 1000 * SECONDS),
    "compact dates": ("x", MOMENTS.strftime("%Y%m%d")),
    "spreadsheet dates": ("Date", 45_000 + RNG.random(N).round(3) * 300),
    "months": ("date", MOMENTS.strftime("%b %Y")),
    "dates with weekdays": ("when", MOMENTS.strftime("%A, %d %B %Y")),
    "seconds since the start": ("timestamp", np.arange(N) * 0.37),
    "elapsed time": ("time (s)", np.arange(N) * 0.25),
}
MEASUREMENTS = {
    "sorted incomes": ("income", CODES),
    "counts of one length": ("platelets", RNG.permutation(CODES)),
    "counts without a name": (None, RNG.lognormal(9, 1, N).round()),
    "pressures": ("pressure", RNG.normal(101_325, 500, N).round()),
    "frequencies": ("frequency", RNG.normal(1.42e9, 1e4, N)),
    "reaction times": ("time", RNG.lognormal(0, 1, N).round(2)),
    "times since each dose": ("time (h)", np.arange(N) % 100 * 0.5),
    "a sweep of temperatures": ("T (K)", 250 + np.arange(N) * 0.5),
    "areas without a name": (None, 20_000 + RNG.lognormal(10, 1, N).round()),
    "years": ("year", np.sort(RNG.integers(1950, 2020, N))),
    "durations": ("lap", [f"{20 + at % 40}:{at % 60:02}" for at in RNG.permutation(N)]),
    "a sweep with a unit": ("x", [f"{900 + at} g" for at in range(N)]),
    "hours": ("x", np.arange(N) % 24),
    "birthdays": ("date of birth", RNG.permutation(MOMENTS.date)),
    "times of day": ("at", [f"{hour}:30" for hour in RNG.integers(24, size=N)]),
}


@pytest.fixture
def fit(tmp_path):
    """The preprocessor of a table with this first column, fitted on 70% of its rows."""

    def run(name, cells, keep=False):
        frame = pd.DataFrame({name: cells, "v": np.sin(np.arange(N)), "y": np.arange(N) // 100})
        frame.to_csv(tmp_path / "data.csv", index=False, header=name is not None)
        kept = [name or "column 1"] if keep else []
        data = load_dataset(tmp_path / "data.csv", "y" if name else "column 3", keep=kept)
        return data.features(np.random.default_rng(1).permutation(N)[:140])[1]

    return run


@pytest.mark.parametrize("case", LEAKS)
def test_it_is_left_out_with_a_note_unless_it_is_kept(fit, case):
    fitted = fit(*LEAKS[case])
    assert len(fitted.columns) == 1
    assert "--keep" in fitted.notes[0]
    assert len(fit(*LEAKS[case], keep=True).columns) == 2


@pytest.mark.parametrize("case", MEASUREMENTS)
def test_a_measurement_is_used(fit, case):
    assert len(fit(*MEASUREMENTS[case]).columns) == 2


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_no_column_of_a_classic_set_is_left_out_when_sorted_and_unnamed(tmp_path, name):
    X = getattr(datasets, f"load_{name}")().data
    np.savetxt(tmp_path / "data.csv", np.sort(X, axis=0), delimiter=",")
    assert load_dataset(tmp_path / "data.csv", require_labels=False).features()[0].shape == X.shape
