"""Paired t-tests and confidence intervals, with Holm's correction for multiple comparisons.

The unit is the source, never the pair or the fold: one user's errors are correlated, and folds
share most of their training pairs.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

LEVEL = 0.05


def against(scores: pd.DataFrame, baseline: str) -> pd.Series:
    """Holm-corrected p of each other column against `baseline`, given a row per source."""
    differences = scores.drop(columns=baseline).sub(scores[baseline], axis=0)
    plain = [paired_t(column.to_numpy()) for _, column in differences.items()]
    return pd.Series(holm(np.array(plain)), index=differences.columns).reindex(scores.columns)


def paired_t(differences: np.ndarray) -> float:
    """Student's two-sided p that the differences have a mean of zero."""
    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    with np.errstate(divide="ignore"):
        t = differences.mean() / (differences.std(ddof=1) / np.sqrt(count))
    return float(2 * stdtr(count - 1, -abs(t)))


def margin(values: np.ndarray) -> float:
    """Half the width of the 95% confidence interval of the mean."""
    if (count := len(values)) < 2:
        return np.nan
    return float(stdtrit(count - 1, 1 - LEVEL / 2) * values.std(ddof=1) / np.sqrt(count))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction: the i-th smallest of m is multiplied by m - i + 1."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
