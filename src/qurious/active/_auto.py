"""The default strategy."""

from qurious.active._inputs import Rows
from qurious.active._lookahead import plan, posterior, surrogate_belief, variance_reduction
from qurious.active._opening import after_opening
from qurious.active._pool import Pool
from qurious.active._stopping import with_spot_checks
from qurious.active._surrogate import WATCHED
from qurious.active._uncertainty import diverse

_MOST_FROM_WATCHED = 100  # labels, after which a large pool's best questions lie elsewhere


@with_spot_checks
def auto(pool: Pool, n: int) -> Rows:
    """The surrogate chooses for our models while it sees enough of the pool; else the model."""
    traits = pool.traits
    if traits.is_bayesian or not (pool.guided or pool.uses_pseudo_labels):
        return diverse(pool, n)
    if pool.surrogate_leads and pool.is_open[pool.surrogate.watched].any():
        sees_enough = len(pool.order) <= WATCHED or (
            len(pool.labels) <= _MOST_FROM_WATCHED and not pool.has_rare_class
        )
        if sees_enough or traits.costs_shots:
            return _by_surrogate(pool, n)
    if pool.gaussian_process and not (traits.costs_shots or pool.uses_pseudo_labels):
        return posterior(pool, n)
    return diverse(pool, n)


@after_opening
def _by_surrogate(pool: Pool, n: int) -> Rows:
    return plan(pool, surrogate_belief(pool), variance_reduction, n)
