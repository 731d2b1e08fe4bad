import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qurious import (
    Budget,
    Circuit,
    KernelClassifier,
    Simulator,
    VariationalClassifier,
    feature,
    load,
    save,
    weight,
)
from qurious.circuits import amplitude_encoding, nevqc, reuploading, vqc
from qurious.data import arc_pattern
from qurious.devices import PhotonicBench
from qurious.devices.photonic import Imperfections, Motion, Plate
from qurious.errors import BudgetExceededError, DeviceError, InputError

X, W = np.linspace(0, np.pi, 7)[:, None], [0.3, 1.1]
MANY = 10**13
FIXED, ANGLED = ["h", "x", "y", "z", "s", "t"], ["rx", "ry", "rz", "p", "hwp"]
GATES = st.lists(st.sampled_from(FIXED + ANGLED + ["hwp"] * 6), max_size=5)
ORDERS = st.sampled_from(["hq", "qh", "hhq", "qhh", "hqh", "qhq"])


def add(circuit, qubit, names):
    for k, name in enumerate(names):
        angle = [feature(0) * (k + 1), weight(0), 0.7][k % 3]
        circuit = getattr(circuit, name)(qubit, *[angle] * (name in ANGLED))
    return circuit


def mounted(arms, order):
    kinds = {"h": "half", "q": "quarter"}
    return [Plate(f"{arm}{k}", arm, kinds[kind]) for arm in arms for k, kind in enumerate(order)]


def assert_as_simulator(bench, circuit, observables, rows=X, scale=1):
    counted, exact = (d.measure(circuit, observables, rows, W) for d in (bench, Simulator()))
    assert counted.joint == pytest.approx(scale * exact.joint, abs=1e-5)
    assert counted.kept == pytest.approx(scale * exact.kept, abs=1e-5)


@given(GATES, ORDERS)
def test_any_one_qubit_circuit(names, order):
    circuit, observables = add(Circuit(1), 0, names), ["X", "Y", "Z", "1"]
    assert_as_simulator(PhotonicBench.ideal(shots=MANY), circuit, observables)
    for arms, scale in (("a", 1), ("abcd", 0.25)):
        parts = {"plates": mounted(arms, order), "beam_splitter": len(arms) > 1}
        bench = PhotonicBench.ideal(shots=MANY, **parts)
        assert_as_simulator(bench, circuit, observables, scale=scale)


@given(GATES, GATES, GATES, GATES, ORDERS)
def test_any_gates_around_a_parity_check(a, b, c, d, order):
    before = add(add(Circuit(2).ry(0, 0.4).ry(1, 1.3), 0, a), 1, b)
    circuit = add(add(before.parity_check(1, 0), 0, c), 1, d)
    for parts in ({}, {"plates": mounted("abcd", order), "beam_splitter": True}):
        assert_as_simulator(PhotonicBench.ideal(shots=MANY, **parts), circuit, ["XY", "Z1"])


def test_complex_amplitudes_and_gradients():
    bench = PhotonicBench.ideal(shots=MANY)
    assert_as_simulator(bench, amplitude_encoding(2), ["X", "Y"], [[1, 2j], [1 - 1j, -3]])
    slopes = [device.gradient(nevqc(), "ZI", X, W)[1] for device in (bench, Simulator())]
    assert slopes[0] == pytest.approx(slopes[1], abs=1e-4)


@pytest.mark.parametrize("visibility", [0, 0.5, 1])
def test_nevqc_needs_no_interference(visibility):
    bench = PhotonicBench.ideal(visibility, shots=MANY)
    c, s = np.cos(W[0] - X[:, 0]) * np.cos(W[1]), np.sin(W[0] - X[:, 0]) * np.sin(W[1])
    expected = (c**2 - s**2) / (c**2 + s**2)
    assert bench.expectation(nevqc(), "ZI", X, W) == pytest.approx(expected, abs=1e-5)
    coherence = visibility * Simulator().expectation(nevqc(), "XI", X, W)
    assert bench.expectation(nevqc(), "XI", X, W) == pytest.approx(coherence, abs=1e-5)


@pytest.mark.parametrize(
    ("circuit", "parts", "message"),
    [
        (reuploading(1, 2), {}, "cz on qubits 0, 1"),
        (reuploading(1, 4), {}, "ry on qubit 2"),
        (Circuit(2).h(1), {}, "h on qubit 1"),
        (Circuit(2).h(0), {}, "this circuit has 2"),
        (Circuit(1).postselect(0).h(0), {}, "h on qubit 0"),
        (Circuit(2).parity_check(0, 1).parity_check(0, 1), {}, "parity_check.*only one"),
        (nevqc(), {"plates": mounted("a", "hh"), "beam_splitter": False}, "parity_check.*no beam"),
        (Circuit(1).h(0).t(0), {"plates": mounted("a", "hh")}, "t on qubit 0.*quarter"),
        (nevqc(), {"plates": mounted("ab", "hh")}, "hwp on qubit 1.*arm d"),
        (vqc(), {"plates": [Plate("p"), Plate("q", fixed_deg=5)]}, "'q' is fixed at 5"),
    ],
)
def test_what_cannot_be_realised_is_named(circuit, parts, message):
    bench = PhotonicBench(**parts)
    with pytest.raises(DeviceError, match=message):
        bench.expectation(circuit, "Z".ljust(circuit.n_qubits, "I"), X, np.ones(99))
    assert bench.cost.circuits == 0


def test_the_papers_counts_and_times():
    still = Motion(speed_deg_per_s=1e12, settle_seconds=0)
    x = np.linspace(0, np.pi, 100, endpoint=False)[:, None]
    for circuit, seconds, counts in ((vqc(), 0.1, 2000), (nevqc(), 1, 5000)):
        bench = PhotonicBench(motion=still, random_state=0)
        found = bench.measure(circuit, ["Z".ljust(circuit.n_qubits, "I")], x, W)
        assert found.cost.device_seconds == pytest.approx(100 * seconds)
        assert found.kept.mean() * found.cost.shots / 100 == pytest.approx(counts, rel=0.03)
    assert PhotonicBench(shots=50).measure(nevqc(), ["ZI"], x, W).cost.shots == 5000


def test_counts_are_poisson_and_the_variance_is_true():
    bench = PhotonicBench.ideal(shots=400, random_state=0)
    found = bench.measure(nevqc(), ["ZI"], np.ones((4000, 1)), W)
    counts = 400 * found.kept
    assert counts.var() == pytest.approx(counts.mean(), rel=0.1)
    assert found.variance.mean() == pytest.approx(found.values.var(), rel=0.1)


def test_time_and_travel_follow_the_stages():
    bench = PhotonicBench(motion=Motion(10, 0.5), shots=200)
    bench.expectation(vqc(), "Z", np.radians([[160], [120]]), np.radians([60]))
    assert bench.travel_deg == pytest.approx(30 + 30)
    assert bench.cost.device_seconds == pytest.approx(60 / 10 + 3 * 0.5 + 2 * 0.01)


def test_device_time_is_a_hard_limit():
    bench = PhotonicBench(motion=Motion(1), budget=Budget(device_seconds=60))
    with pytest.raises(BudgetExceededError):
        bench.expectation(vqc(), "Z", X, W)
    assert (bench.cost.circuits, bench.travel_deg) == (0, 0)


def plate_angle(bench, angles, **options):
    counts = bench.count(["data"], np.reshape(angles, (-1, 1)), shots=MANY, **options)
    return np.degrees(np.arctan2(*np.sqrt(counts[:, [2, 0]].T))) / 2


def test_steps_backlash_and_repeatability():
    def flawed(**flaws):
        return PhotonicBench(
            imperfections=Imperfections.none(**flaws), offset_error_deg=0, random_state=0
        )

    assert plate_angle(flawed(step_deg=2), [10.9, 11.1]) == pytest.approx([10, 12], abs=1e-3)
    slack = flawed(backlash_deg=2)
    found = plate_angle(slack, [20, 30, 30, 20], route="given")
    assert found == pytest.approx([19, 29, 29, 21], abs=1e-3)
    assert plate_angle(slack, [10, 20, 15]) == pytest.approx([11, 21, 16], abs=1e-3)
    jitter = plate_angle(flawed(repeatability_deg=0.3), np.full(2000, 20.0))
    assert jitter.std() == pytest.approx(0.3, rel=0.1)


def test_offsets_are_bounded_hidden_and_fixed_by_the_seed():
    def offset(**seeds):
        bench = PhotonicBench.ideal(offset_error_deg=8, **seeds)
        return round(plate_angle(bench, [22.5])[0] - 22.5, 3)

    assert 6 < max(abs(offset(random_state=seed)) for seed in range(20)) <= 8
    assert offset() == offset() != offset(random_state=1) == offset(build_seed=1, random_state=5)
    bench = PhotonicBench(offset_error_deg=8, random_state=1)
    assert repr(bench) == "PhotonicBench(shots=2000, random_state=1, pair_shots=20000, " + (
        "offset_error_deg=8)"
    )


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("circuit", ["vqc", "nevqc"])
def test_a_model_refits_and_reloads_the_same(circuit, seed, tmp_path):
    bench, (rows, y) = PhotonicBench(offset_error_deg=8, random_state=seed), arc_pattern(1.5, 60, 0)
    first, second = (
        VariationalClassifier(circuit, device=bench, random_state=0).fit(rows, y) for _ in range(2)
    )
    save(first, tmp_path / "m.qurious")
    scores = first.decision_function(rows)
    assert first.score(rows, y) > 0.85
    for other in (second, load(tmp_path / "m.qurious"), pickle.loads(pickle.dumps(first))):
        assert np.array_equal(other.decision_function(rows), scores)
    assert copy.deepcopy(bench) is bench


def test_a_one_qubit_kernel_learns():
    rows, y = arc_pattern(1.5, 40, 0)
    model = KernelClassifier(n_qubits=1, device=PhotonicBench(random_state=0), random_state=0)
    assert model.fit(rows, y).score(rows, y) > 0.8


@pytest.mark.parametrize(
    "make",
    [
        lambda: PhotonicBench(offset_error_deg=-1),
        lambda: PhotonicBench(rate_hz=0),
        lambda: PhotonicBench(route="fast"),
        lambda: PhotonicBench(rehearse=True),
        lambda: PhotonicBench(zeros_deg={"dta": 1}),
        lambda: PhotonicBench(plates=[Plate("p"), Plate("p")]),
        lambda: PhotonicBench(imperfections={"leak": 0}),
        lambda: Imperfections(visibility=1.1),
        lambda: Imperfections(leak=float("nan")),
        lambda: PhotonicBench().count(["data"], [1, 2]),
    ],
)
def test_bad_arguments(make):
    with pytest.raises(InputError, match=r"must|needs"):
        make()
