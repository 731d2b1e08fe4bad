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
# Rows that the model scans for each question. The least sure of so many is all but on a boundary.
_SCANNED = 10_000


@with_spot_checks
def auto(pool: Pool, n: int) -> Rows:
    """The surrogate chooses while it teaches the model, or saves it a scan; else the model does."""
    if pool.traits.is_bayesian or not (pool.is_guided or pool.uses_pseudo_labels):
        return diverse(pool, n)
    return _informed(pool, n)


@after_typical_rows
def _informed(pool: Pool, n: int) -> Rows:
    saves, teaches = not pool.more_rows_are_free, pool.uses_pseudo_labels
    if (teaches or saves) and pool.surrogate_teaches and _sees_enough(pool):
        # A model that has only the answers needs some of them further from the boundary.
        worth = variance_reduction if teaches else knowledge_gradient
        return plan(pool, surrogate_belief(pool), worth, n)
    # A rare class has few rows near its boundary, so the whole pool is searched for them.
    is_large = len(pool.order) > _SCANNED * n
    with pool.narrowed(_SCANNED * n if is_large and not pool.has_rare_class else len(pool.order)):
        looks_ahead = pool.is_gaussian_process and not (saves or teaches)
        return posterior(pool, n) if looks_ahead else diverse(pool, n)


def _sees_enough(pool: Pool) -> bool:
    """Whether the best questions are among the surrogate's rows, or too dear to seek elsewhere."""
    if not pool.is_open[pool.surrogate.watched].any():
        return False
    is_early = len(pool.labels) <= _MOST_FROM_WATCHED and not pool.has_rare_class
    return is_early or not pool.more_rows_are_free or len(pool.order) <= WATCHED
