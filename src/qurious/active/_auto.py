"""The default strategy."""

from qurious.active._inputs import Rows
from qurious.active._lookahead import (
    knowledge_gradient,
    plan,
    posterior,
    surrogate_belief,
    variance_reduction,
)
from qurious.active._opening import after_typical_rows
from qurious.active._pool import Pool
from qurious.active._stopping import with_spot_checks
from qurious.active._surrogate import WATCHED
from qurious.active._uncertainty import diverse

_MOST_FROM_WATCHED = 100  # labels, after which a large pool's best questions lie elsewhere


@with_spot_checks
def auto(pool: Pool, n: int) -> Rows:
    """The surrogate chooses while it teaches the model, or saves it a scan; else the model does."""
    if pool.traits.is_bayesian or not (pool.guided or pool.uses_pseudo_labels):
        return diverse(pool, n)
    return _informed(pool, n)


@after_typical_rows
def _informed(pool: Pool, n: int) -> Rows:
    saves, teaches = not pool.more_rows_are_free, pool.uses_pseudo_labels
    if (teaches or saves) and pool.surrogate_teaches and _sees_enough(pool):
        # A model that has only the answers needs some of them further from the boundary.
        worth = variance_reduction if teaches else knowledge_gradient
        return plan(pool, surrogate_belief(pool), worth, n)
    if pool.gaussian_process and not (saves or teaches):
        return posterior(pool, n)
    return diverse(pool, n)


def _sees_enough(pool: Pool) -> bool:
    """Whether the best questions are among the surrogate's rows, or too dear to seek elsewhere."""
    if not pool.is_open[pool.surrogate.watched].any():
        return False
    is_early = len(pool.labels) <= _MOST_FROM_WATCHED and not pool.has_rare_class
    return is_early or not pool.more_rows_are_free or len(pool.order) <= WATCHED
