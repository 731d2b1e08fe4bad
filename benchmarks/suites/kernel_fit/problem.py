"""The job that every contender does: 60% of a set to train on, and the rest to predict.

The peers are handed good settings: principal components, one qubit for each, and an angle scale and
C that suit them. In the "same" cases qurious has those too, and so the same Gram matrix. In the
"default" cases it chooses its own within the time.
"""

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

C = 10.0


def split(name: str) -> tuple[np.ndarray, ...]:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    # RandomState, because its stream is the same in every version of NumPy.
    train, test = np.split(np.random.RandomState(0).permutation(len(y)), [len(y) * 6 // 10])
    return X[train], y[train], X[test], y[test]


def qubits_for(name: str) -> int:
    """Ten classes need more components than the rest."""
    return 12 if name == "digits" else 4


def angles(qubits: int):
    """From raw rows to angles whose squares sum to about 1."""
    return make_pipeline(
        StandardScaler(),
        PCA(qubits, whiten=True, random_state=0),
        FunctionTransformer(lambda Z: Z / qubits**0.5),
    )


def timed(name: str, make_model):
    X, y, X_test, y_test = split(name)
    return lambda: {"accuracy": float(np.mean(make_model().fit(X, y).predict(X_test) == y_test))}
