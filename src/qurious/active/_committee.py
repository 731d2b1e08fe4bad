"""Ask where four classical classifiers disagree. This costs no quantum measurement."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.stats import entropy
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from qurious.active._inputs import Rows
from qurious.active._opening import after_opening
from qurious.active._pool import Pool
from qurious.active._refit import try_fit


def vote_entropy(votes: NDArray[np.intp]) -> NDArray[np.float64]:
    """-sum_y v_y ln v_y, where v_y is the share of members (rows of `votes`) that vote y."""
    return entropy([(votes == label).sum(axis=0) for label in np.unique(votes)])


@after_opening
def committee(pool: Pool, n: int) -> Rows:
    """Highest vote entropy among the four members of Ding et al., arXiv:2208.02104."""
    members = (
        SVC(kernel="rbf"),
        KNeighborsClassifier(n_neighbors=3),
        LinearDiscriminantAnalysis(),
        DecisionTreeClassifier(max_depth=7, random_state=pool.seed),
    )
    known, unknown = pool.features[pool.rows], pool.features[pool.candidates]
    _, y = np.unique(pool.y, return_inverse=True)
    # A member that cannot fit so few rows abstains. The tree always can.
    with warnings.catch_warnings(action="ignore"):
        votes = [member.predict(unknown) for member in members if not try_fit(member, known, y)]
    return pool.best(vote_entropy(np.array(votes)), n)
