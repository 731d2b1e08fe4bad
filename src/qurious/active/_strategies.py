"""The strategies for classes, by name."""

from qurious.active._auto import auto
from qurious.active._committee import committee
from qurious.active._inputs import Rows
from qurious.active._lookahead import error_reduction, posterior
from qurious.active._opening import Strategy, after_opening, cover
from qurious.active._state import BasePool
from qurious.active._uncertainty import diverse, entropy, margin, model_change, uncertainty


def random(pool: BasePool, n: int) -> Rows:
    """Uniformly random rows: the control that every other strategy has to beat."""
    return pool.candidates[:n]


#: The strategies for classes, by name.
#:
#: - "auto": starts from the centres of the pool's largest clusters. The surrogate then chooses the
#:   uncertain row that says most about others near a boundary, and the model takes over once labels
#:   are many. Some questions are random or outlying rows, which test the accuracy.
#: - "uncertainty", "margin", "entropy": the lowest top probability, the smallest gap between the
#:   top two, or the highest entropy.
#: - "diverse": small margins, far apart within a batch.
#: - "model_change": the longest expected step of the model.
#: - "error_reduction": the largest expected fall in the model's own estimate of its error.
#: - "posterior": the largest knowledge gradient, or expected gain from rows that change class.
#: - "representative": the most pool nearby, and no label nearby.
#: - "committee": the highest vote entropy among four classical classifiers (Ding et al.,
#:   arXiv:2208.02104).
#: - "random": the control.
#:
#: With one seed, all but "auto" start from the same two random rows. All but "random" then explore
#: the pool until four labels in a row bring no new class, unless you tell starting labels of your
#: own. "error_reduction" and "posterior" use the kernel model's Gaussian process or, for other
#: models and with pseudo-labels, the surrogate's. They, "diverse" and "auto" choose each row of a
#: batch with the earlier ones in mind.
STRATEGIES: dict[str, Strategy] = {
    "auto": auto,
    "uncertainty": uncertainty,
    "margin": margin,
    "entropy": entropy,
    "diverse": diverse,
    "model_change": model_change,
    "error_reduction": error_reduction,
    "posterior": posterior,
    "representative": after_opening(cover),
    "committee": committee,
    "random": random,
}
