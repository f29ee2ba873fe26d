"""How far to trust each of several scores, learned from held-out rows."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

PULL = 2.0  # towards the prior, so that a handful of rows cannot move the weights far


def fit_weights(
    contests: Sequence[np.ndarray], prior: np.ndarray, lowest: np.ndarray | float = 0.0
) -> np.ndarray:
    """Weights for the columns that make the first candidate of each contest the most probable.

    A contest is candidates by scores. Unlike a search for the fewest errors this is convex, and
    learns from near misses too.
    """

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = PULL * np.sum((weights - prior) ** 2), 2 * PULL * (weights - prior)
        for scores in contests:
            log_posterior = special.log_softmax(scores @ weights)
            total -= log_posterior[0]
            slope += np.exp(log_posterior) @ scores - scores[0]
        return total, slope

    bounds = optimize.Bounds(lowest, np.inf)
    return optimize.minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
