"""Each method's scores summed up, and the differences between methods, photo by photo."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Score:
    """One method on one case. After an `error`, `metrics` are those of the occluded photo."""

    photo: str
    occlusion: str
    method: str
    hidden_pixels: int
    in_training: bool
    metrics: dict[str, float]
    error: str | None = None


@dataclass(frozen=True)
class Summary:
    """One method on one kind of occlusion, over all `n` photos, of which it `failed` on some."""

    occlusion: str
    method: str
    n: int
    failed: int
    mean: dict[str, float]
    std: dict[str, float]


@dataclass(frozen=True)
class Difference:
    """`method` minus `baseline` over `n` photos. One photo gives no interval."""

    occlusion: str
    method: str
    baseline: str
    metric: str
    n: int
    mean: float
    low: float | None
    high: float | None

    def reversed(self) -> "Difference":
        low, high = (None if end is None else -end for end in (self.high, self.low))
        names = self.occlusion, self.baseline, self.method, self.metric
        return Difference(*names, self.n, -self.mean, low, high)


def summarise(scores: list[Score]) -> list[Summary]:
    summaries = []
    for occlusion, methods in _grouped(scores).items():
        for method, own in methods.items():
            columns = {name: list(values.values()) for name, values in _columns(own).items()}
            mean, std = (
                {name: float(statistic(values)) for name, values in columns.items()}
                for statistic in (np.mean, np.std)
            )
            failed = sum(score.error is not None for score in own)
            summaries.append(Summary(occlusion, method, len(own), failed, mean, std))
    return summaries


def paired_differences(scores: list[Score]) -> list[Difference]:
    """For each occlusion and metric, each method minus each earlier one."""
    found = []
    for occlusion, methods in _grouped(scores).items():
        columns = {method: _columns(own) for method, own in methods.items()}
        for baseline, method in combinations(columns, 2):
            for metric, ours in columns[method].items():
                theirs = columns[baseline].get(metric, {})
                if gaps := [ours[photo] - theirs[photo] for photo in ours if photo in theirs]:
                    names = occlusion, method, baseline, metric
                    found.append(Difference(*names, len(gaps), *mean_and_interval(gaps)))
    return found


def mean_and_interval(values: ArrayLike) -> tuple[float, float | None, float | None]:
    """Student's confidence interval for the mean of independent values."""
    values = np.asarray(values, float)
    mean, n_values = float(values.mean()), len(values)
    if n_values < 2:
        return mean, None, None
    error = values.std(ddof=1) / np.sqrt(n_values)
    reach = float(stdtrit(n_values - 1, (1 + CONFIDENCE) / 2) * error)
    return mean, mean - reach, mean + reach


def _grouped(scores: list[Score]) -> dict[str, dict[str, list[Score]]]:
    groups: dict[str, dict[str, list[Score]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        groups[score.occlusion][score.method].append(score)
    return groups


def _columns(scores: list[Score]) -> dict[str, dict[str, float]]:
    """By metric and then by photo."""
    columns: dict[str, dict[str, float]] = defaultdict(dict)
    for score in scores:
        for metric, value in score.metrics.items():
            columns[metric][score.photo] = value
    return columns
