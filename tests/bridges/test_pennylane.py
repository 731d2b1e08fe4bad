"""`from_pennylane`, against PennyLane's own simulator."""

from math import prod

import numpy as np
import pennylane as qml
import pytest
from numpy.testing import assert_allclose
from scipy.stats import unitary_group

from qurious import Shadows, Simulator
from qurious.circuits import from_pennylane, observables_from_pennylane
from qurious.errors import InputError

WIRES = range(4)
FIELD = qml.X(0) + 0.5 * qml.Z(0) @ qml.Z(1) - qml.Y(2)


def draw(n_features, shapes):
    """A row, the named weights, and those as one vector."""
    rng = np.random.default_rng(0)
    named = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    flat = np.concatenate([[], *(np.ravel(value) for value in named.values())])
    return rng.uniform(0.1, 0.9, n_features), named, flat


def block(weights, wires):
    qml.RY(weights[0], wires[0])
    qml.RX(weights[1], wires[1])
    qml.CNOT(wires)


@pytest.mark.parametrize(
    ("template", "n_features", "shapes", "options"),
    [
        (qml.AngleEmbedding, 4, {}, {}),
        (qml.AngleEmbedding, 3, {}, {"rotation": "Y"}),
        (qml.IQPEmbedding, 4, {}, {"n_repeats": 2}),
        (qml.QAOAEmbedding, 3, {"weights": (2, 8)}, {"local_field": "X"}),
        (qml.AmplitudeEmbedding, 16, {}, {"normalize": True}),
        (qml.AmplitudeEmbedding, 11, {}, {"pad_with": 0.0}),
        (qml.StronglyEntanglingLayers, 0, {"weights": (3, 4, 3)}, {}),
        (qml.StronglyEntanglingLayers, 0, {"weights": (2, 4, 3)}, {"imprimitive": qml.CZ}),
        (qml.BasicEntanglerLayers, 0, {"weights": (3, 4)}, {"rotation": qml.RY}),
        (qml.RandomLayers, 0, {"weights": (2, 7)}, {"seed": 3}),
        (qml.SimplifiedTwoDesign, 0, {"initial_layer_weights": (4,), "weights": (2, 3, 2)}, {}),
        (qml.ArbitraryStatePreparation, 0, {"weights": (30,)}, {}),
        (qml.GateFabric, 0, {"weights": (2, 1, 2)}, {"init_state": np.array([1, 1, 0, 0])}),
        (qml.ParticleConservingU2, 0, {"weights": (1, 7)}, {"init_state": np.array([1, 0, 1, 0])}),
        (
            qml.TTN,
            0,
            {"template_weights": (3, 2)},
            {"n_block_wires": 2, "block": block, "n_params_block": 2},
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_templates(template, n_features, shapes, options):
    x, named, w = draw(n_features, shapes)

    @qml.qnode(qml.device("default.qubit", wires=4))
    def theirs():
        template(*[x][:n_features], **named, wires=WIRES, **options)
        return qml.state()

    ours = from_pennylane(template, n_features, shapes, wires=WIRES, **options)
    assert (ours.n_features, ours.n_weights) == (n_features, sum(map(prod, shapes.values())))
    state = Simulator().states(ours, [x], w)[0]
    assert abs(np.vdot(theirs(), state)) == pytest.approx(1)


def gates(x, w):
    qml.BasisState(np.array([1, 0]), [3, 1])
    qml.StatePrep(np.array([0.6, 0.8j]), [0])
    qml.AngleEmbedding(np.pi * x * w[:3], [2, 0, 3], rotation="Y")
    qml.RX(w[0] * np.arccos(x[..., 0]) + qml.math.sin(w @ w) / x[1] ** 2, 1)
    qml.U3(*w[:3], wires=2)
    qml.CRot(*x, wires=[2, 1])
    qml.IsingXY(w[3], [0, 3])
    qml.PauliRot(x[0], "XYZ", [3, 1, 0])
    qml.Toffoli([0, 1, 2])
    qml.QubitUnitary(unitary_group.rvs(4, random_state=0), [3, 0])
    qml.adjoint(qml.IQPEmbedding)(x, [0, 1, 2])
    qml.Barrier()
    qml.QFT([1, 2, 3])
    qml.SX(0)


def controlled(x, w):
    qml.AngleEmbedding(w, WIRES)
    qml.ctrl(qml.Rot, [1, 2], control_values=[0, 1])(*x, wires=0)
    qml.ctrl(qml.GlobalPhase, [3, 0], control_values=[1, 0])(w[0])
    qml.ctrl(qml.adjoint(qml.U2), 2)(x[0], w[1], 3)
    qml.ctrl(qml.SX, 1)(0)
    qml.pow(qml.RY(w[2], 1), 3)
    qml.pow(qml.SWAP([0, 2]), 0.5)
    qml.MultiControlledX([0, 1, 2, 3], control_values=[1, 0, 1])


def evolutions(x, w):
    qml.evolve(qml.X(0) @ qml.Y(3), x[0] * w[0])
    qml.ApproxTimeEvolution(FIELD, w[1], 2)
    qml.TrotterProduct(FIELD, x[1], n=2, order=2)
    qml.exp(qml.Y(1), 0.5j * w[2])


def normalised_by_hand(x, w):
    qml.AmplitudeEmbedding(np.append(x, x[0]) / np.linalg.norm(np.append(x, x[0])), [2, 0])
    qml.BasicEntanglerLayers(w[None], WIRES)


def post_selected(x, w):
    qml.AngleEmbedding(x, [0, 1, 2])
    qml.BasicEntanglerLayers(w[None], WIRES)
    qml.measure(1, postselect=1)
    qml.CRY(w[0], [1, 0])


@pytest.mark.parametrize("body", [gates, controlled, evolutions, normalised_by_hand, post_selected])
def test_a_qnode_and_its_measurements(body):
    @qml.qnode(qml.device("default.qubit"))
    def theirs(inputs, weights):
        body(inputs, weights)
        matrix = np.diag([1.0, 2, 0, -3]) + np.ones((4, 4))
        return [
            qml.expval(qml.Z(3)),
            qml.expval(FIELD),
            qml.expval(qml.Hermitian(matrix, [2, 0])),
            qml.expval(qml.Projector([1], [1])),
            qml.probs([3, 0]),
        ]

    x, _, w = draw(3, shapes := {"weights": 4})
    circuit = from_pennylane(theirs, 3, shapes)
    observables = observables_from_pennylane(theirs, 3, shapes)
    found = Simulator().measure(circuit, observables, [x], w).values[0]
    assert_allclose(found, np.hstack(theirs(x, w)), atol=1e-10)


def test_gradients_named_wires_and_trained_coefficients():
    @qml.qnode(qml.device("default.qubit", wires=["b", "idle", "a"]))
    def theirs(mix, row, layers, bias):
        qml.AngleEmbedding(row, ["a", "b"])
        qml.StronglyEntanglingLayers(layers, ["a", "b"])
        qml.RY(bias, "a")
        return qml.expval(qml.Z("a") * mix[0] + (qml.X("b") @ qml.Z("a")) * mix[1])

    x, named, w = draw(2, {"layers": (2, 2, 3), "bias": (), "mix": (2,)})
    shapes = {"layers": (2, 2, 3), "bias": 1, "mix": 2}
    circuit = from_pennylane(theirs, 2, shapes)
    [observable] = observables_from_pennylane(theirs, 2, shapes)
    assert list(dict(observable.terms)) == ["IIZ", "XIZ"]
    arguments = [qml.numpy.array(a) for a in (named["mix"], x, named["layers"], named["bias"])]
    mix, row, layers, bias = qml.grad(theirs)(*arguments)
    by_weights = Simulator().gradient(circuit, observable, [x], w)[1][0]
    assert_allclose(by_weights, np.r_[layers.ravel(), bias, mix], atol=1e-10)
    assert_allclose(Simulator().input_gradient(circuit, observable, [x], w)[1][0], row, atol=1e-10)


def test_a_gate_of_ones_own_is_not_known_by_its_name():
    class RX(qml.operation.Operation):
        @staticmethod
        def compute_decomposition(angle, wires):
            return [qml.RY(2 * angle, wires)]

    circuit = from_pennylane(lambda x: RX(x[0], wires=0), 1)
    assert_allclose(Simulator().expectation(circuit, "X", [[0.3]]), np.sin(0.6))


def test_a_qnodes_transforms_apply():
    @qml.transforms.undo_swaps
    @qml.qnode(qml.device("default.qubit", wires=2))
    def theirs(x):
        qml.RX(x[0], 0)
        qml.SWAP([0, 1])
        return qml.expval(qml.Z(1))

    assert [gate.name for gate in from_pennylane(theirs, 1).gates] == ["rx"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: qml.X(0) if x[0] > 0 else None, "needs the value of x0"),
        (lambda x: qml.X(0) if x[0] == 1 else None, "needs the value of x0"),
        (lambda x: qml.X(0) if x[1] else None, "needs the value of x1"),
        (lambda x: qml.BasisEmbedding(x, [0, 1]), "could not be run on symbols"),
        (lambda x: qml.RX(x[2], 0), "Check n_features"),
        (lambda x: qml.RX(x.unsqueeze(0), 0), "not PyTorch's"),
        (lambda x: qml.pow(qml.X(0), x[0]), "symbols|could not be expanded"),
        (lambda x: qml.RX(x, 0), "one angle"),
        (lambda x: qml.RX(1j * x[0], 0), "must be real"),
        (lambda x: qml.BitFlip(0.1, 0), "BitFlip"),
        (lambda x: qml.cond(qml.measure(0), qml.X)(1), "MidMeasure"),
        (lambda x: qml.AmplitudeEmbedding(x + 1, [0], normalize=True), "as they are"),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1], pad_with=0.3), "padded with zeros"),
        (lambda x: [qml.H(0), qml.StatePrep(x, [0])], "before any other gate"),
        (lambda x: qml.evolve(FIELD, x[0]), "Evolution"),
        (qml.AngleEmbedding([0.1, 0.2], [0, 1]), "the class of a template"),
    ],
)
def test_what_cannot_be_imported_is_named(function, message):
    with pytest.raises(InputError, match=message):
        from_pennylane(function, 2)


def test_other_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'weights'"):
        from_pennylane(qml.BasicEntanglerLayers, 0, {"weight": (1, 2)}, wires=[0, 1])
    with pytest.raises(InputError, match="Only expval and probs"):
        observables_from_pennylane(lambda: qml.var(qml.Z(0)))


@pytest.mark.parametrize("wires", [(1, 0), (5, 2), (1, 2), ("b", "a")])
def test_commuting_evolutions_projectors_and_probs_of_unlisted_wires(wires):
    a, b = wires

    @qml.qnode(qml.device("default.qubit"))
    def theirs(x):
        qml.RY(x[0], a)
        qml.evolve(qml.X(a) @ qml.X(b) + 0.3 * qml.Y(a) @ qml.Y(b) + qml.I(a), x[1])
        return qml.probs(), qml.expval(qml.Projector([1, 0], wires))

    circuit, observables = from_pennylane(theirs, 2), observables_from_pennylane(theirs, 2)
    found = Simulator().measure(circuit, observables, [[0.7, 0.4]]).values[0]
    assert_allclose(found, np.hstack(theirs([0.7, 0.4])), atol=1e-12)


def test_its_classical_shadows_keep_their_wires_axes_and_signs():
    @qml.set_shots(60)
    @qml.qnode(qml.device("default.qubit", wires=3, seed=0))
    def shadow():
        qml.X(0), qml.Hadamard(1), qml.Hadamard(2), qml.adjoint(qml.S)(2)
        return qml.classical_shadow(wires=range(3), seed=0)

    shadows = Shadows.from_pennylane([shadow(), qml.ClassicalShadow(*shadow())])
    for bases, bits in map(shadows.snapshots, range(2)):
        for qubit, axis, bit in (0, 2, 1), (1, 0, 0), (2, 1, 1):  # -Z, +X and -Y
            assert set(bits[bases[:, qubit] == axis, qubit]) == {bit}


@pytest.mark.parametrize("math", [np, qml.math])
@pytest.mark.parametrize("part", ["real", "imag"])
def test_the_parts_of_a_complex_row(math, part):
    @qml.qnode(qml.device("default.qubit", wires=2))
    def theirs(x):
        qml.AngleEmbedding(getattr(math, part)((2 + 3j) * x), wires=range(2))
        return qml.expval(qml.Z(1))

    found = Simulator().expectation(from_pennylane(theirs, 2), "IZ", [[0.7, 0.4]])
    assert_allclose(found, theirs(np.array([0.7, 0.4])))


@pytest.mark.parametrize("close", [np.allclose, np.isclose, qml.math.allclose])
def test_a_branch_on_closeness_is_refused(close):
    with pytest.raises(InputError, match="may not compare"):
        from_pennylane(lambda x: qml.X(0) if close(x[0], 0) else qml.Y(0), 1)
