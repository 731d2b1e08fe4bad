"""The surrogate's numerical parts, against integrals and matrices that are worked out directly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from qurious.active._covariance import _LEVEL, Covariances, Kernel, _laplacian
from qurious.active._process import Prior, Processes
from qurious.active._record import TrackRecord
from qurious.active._sites import OFFSET, softmax

RNG = np.random.default_rng(0)
POINTS, SHARES = RNG.normal(size=(30, 3)), np.full(3, 1 / 3)
DISTANCES = ((POINTS[:, None] - POINTS) ** 2).sum(axis=2) / 3
ALL = np.arange(30)
CODES = (POINTS[:, 0] + 0.7 * RNG.normal(size=30) > 0).astype(int)


def family(kernel):
    covariances = Covariances(POINTS, ALL, SHARES, [kernel])
    covariances.meet(ALL[:4])
    covariances.meet(ALL[:12])
    return covariances


@pytest.mark.parametrize("graph", [0, 100])
def test_a_covariance_is_a_centred_kernel_with_a_roughness_penalty(graph):
    laplacian = _laplacian(DISTANCES).toarray()
    direct = np.linalg.inv(np.linalg.inv(np.exp(-0.5 * DISTANCES)) + graph * laplacian @ laplacian)
    centring = np.eye(30) - 1 / 30
    direct = centring @ direct @ centring
    direct = direct / (direct.diagonal().mean() + 1e-6) + _LEVEL
    found = family(Kernel(0.5, graph))
    assert_allclose(found.between(0, ALL, ALL), direct, atol=1e-6)
    assert_allclose(found.cross[0, :12], direct[:12], atol=1e-6)
    assert_allclose(found.gram[0, :12, :12], direct[:12, :12], atol=1e-6)
    assert_allclose(found.diagonal[0], direct.diagonal(), atol=1e-6)


@pytest.mark.parametrize("amplitude", [0.4, 3, 25])
@pytest.mark.parametrize("n_fitted", [12, 8], ids=["all at once", "some added later"])
def test_the_posterior_is_near_that_of_importance_sampling(amplitude, n_fitted):
    covariances, truth = family(Kernel(0.5)), np.eye(2)[CODES[:12]].T
    processes = Processes([Prior(covariances, 0, amplitude, 0.0)], truth[:, :n_fitted])
    for n in range(n_fitted, 12, 2):
        list(processes.add(truth[:, n : n + 2]))

    prior = 2 * (amplitude * covariances.between(0, ALL, ALL) + OFFSET)
    chances = expit(np.random.default_rng(1).multivariate_normal(np.zeros(30), prior, 300_000))
    likelihoods = np.where(CODES[:12], chances[:, :12], 1 - chances[:, :12]).prod(axis=1)
    found = softmax(processes.logits(processes.mean, processes.variance))[1]
    assert_allclose(found[12:], likelihoods @ chances[:, 12:] / likelihoods.sum(), atol=0.08)
    assert processes.evidence[0] == pytest.approx(np.log(likelihoods.mean()), abs=0.5)


def test_answers_added_together_give_what_they_give_one_by_one():
    priors = [Prior(family(Kernel(0.5, graph=10)), 0, amplitude, 0.0) for amplitude in (3, 25)]
    truth = np.eye(2)[CODES[:12]].T
    together, singly = Processes(priors, truth[:, :4]), Processes(priors, truth[:, :4])
    forecasts = [next(singly.add(truth[:, [n]])) for n in range(4, 12)]
    assert_allclose(list(together.add(truth[:, 4:])), forecasts, atol=1e-9)
    assert_allclose(together.mean, singly.mean, atol=1e-9)
    assert_allclose(together.variance, singly.variance, atol=1e-9)
    assert_allclose(together.sites.factor, singly.sites.factor, atol=1e-9)


@pytest.mark.parametrize("slope", [0.4, 1, 3])
def test_the_track_record_finds_how_bold_the_forecasts_should_have_been(slope):
    rng = np.random.default_rng(2)
    logits = rng.normal(size=3000)
    truth = np.eye(2)[(rng.random(3000) < expit(slope * logits)).astype(int)].T
    record = TrackRecord.of(np.array([0 * logits, logits]), truth)
    assert record.slope == pytest.approx(slope, rel=0.2)
    assert record.skill > 10
    assert TrackRecord.of(np.array([0 * logits, rng.permutation(logits)]), truth).skill < 0
