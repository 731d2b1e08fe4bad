from dataclasses import replace

import numpy as np
import pytest

from qurious.devices import PhotonicBench
from qurious.devices.photonic import Plate, find_zeros
from qurious.errors import DeviceError


def misses(bench, zeros):
    true = dict(zip(bench.plates, bench._build_twin()._zeros, strict=True))
    return np.array([zero.zero_deg - true[zero.plate] for zero in zeros])


@pytest.mark.parametrize(("offset", "seed"), [(8, 20), (40, 22)])
def test_each_zero_to_a_fifth_of_a_degree(offset, seed):
    bench = PhotonicBench(offset_error_deg=offset, random_state=seed)
    zeros = find_zeros(bench)
    errors = np.abs(misses(bench, zeros))
    assert len(zeros) == 11
    assert errors.max() < 0.2
    assert (errors < 4 * np.array([zero.error_deg for zero in zeros])).all()


def test_a_second_calibration_builds_on_the_first():
    bench = PhotonicBench(plates=[Plate("p", zero_deg=70)], offset_error_deg=8, random_state=1)
    (first,) = find_zeros(bench)
    (second,) = find_zeros(replace(bench, zeros_deg={"p": first.zero_deg}))
    assert abs(second.change_deg) < 0.2 < abs(first.change_deg)
    assert abs(misses(bench, [second])) < 0.2


def test_plates_in_a_row_are_corrected_together(example):
    with PhotonicBench.from_toml(example, offset_error_deg=30, random_state=0) as bench:
        zeros = find_zeros(bench)
    assert {z.plate.name: z.held for z in zeros} == {"data": True, "weight": False, "filter": False}
    data, weight, last = misses(bench, zeros)
    assert np.abs((np.array([weight - data, last]) + 45) % 90 - 45).max() < 0.2


def test_a_bench_that_is_not_as_described():
    bench = PhotonicBench(plates=[Plate("p")], beam_splitter=False, random_state=0)
    bench._rig.plates = [Plate("p", kind="quarter")]
    with pytest.raises(DeviceError, match="fit no zeros"):
        find_zeros(bench)
