"""Writes peers.json: seeded columns, and what scipy and scikit-learn make of them.

Run it in this folder, with both installed.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn import calibration, linear_model, metrics

Column = NDArray[np.float64]
random = np.random.default_rng(7)


def case(name: str, scores: Column, gold: Column) -> dict[str, object]:
    positive = gold >= 0.5
    counts = random.integers(0, 4, len(gold))
    again = np.repeat(np.arange(len(gold)), counts)
    alarms, recall, thresholds = metrics.roc_curve(positive, scores, drop_intermediate=False)
    precision = metrics.precision_recall_curve(positive, scores)[0]
    observed, predicted = calibration.calibration_curve(positive, scores, n_bins=4)
    fit = linear_model.LogisticRegression(C=2, solver="newton-cholesky", tol=1e-12)
    fit.fit(np.c_[scores, scores**2], positive, sample_weight=counts)
    steps = np.round(scores * 100)
    gap = stats.ks_2samp(steps[positive], steps[~positive]).statistic
    size = positive.sum() * (~positive).sum() / len(gold)

    def figures(rows: NDArray[np.int64]) -> dict[str, float]:
        x, y, truth = scores[rows], gold[rows], positive[rows]
        return {
            "spearman": stats.spearmanr(x, y).statistic,
            "mae": metrics.mean_absolute_error(y, x),
            "auc": metrics.roc_auc_score(truth, x),
            "average_precision": metrics.average_precision_score(truth, x),
            "accuracy": metrics.accuracy_score(truth, x >= 0.5),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, x >= 0.5),
        }

    return {
        "name": name,
        "scores": scores.tolist(),
        "gold": gold.tolist(),
        "counts": counts.tolist(),
        "whole": figures(np.arange(len(gold))),
        "resampled": figures(again),
        "ceiling": stats.spearmanr(stats.rankdata(gold, "ordinal"), gold).statistic,
        "thresholds": thresholds[1:].tolist(),
        "alarms": alarms[1:].tolist(),
        "recall": recall[1:].tolist(),
        "precision": precision[-2::-1].tolist(),
        "predicted": predicted.tolist(),
        "observed": observed.tolist(),
        "logistic": [*fit.intercept_, *fit.coef_[0]],
        "shift": [gap, stats.kstwobign.sf(gap * np.sqrt(size))],
    }


def noisy(gold: Column, places: int) -> Column:
    scores: Column = np.clip(0.3 + 0.4 * gold + random.normal(0, 0.25, len(gold)), 0, 1)
    return scores.round(places)


smooth, graded = np.round(random.random(30), 6), random.integers(0, 5, 60) / 4
binary = (random.random(50) < 0.2).astype(float)
cases = [
    case("no ties", np.round((smooth + random.random(30)) / 2, 6), smooth),
    case("ties in both", noisy(graded, 1), graded),
    case("rare positives", noisy(binary, 2), binary),
    case("pass or fail", noisy(binary, 0), binary),
    case("backwards", noisy(1 - graded, 1), graded),
    case("apart", 0.1 + 0.8 * binary, binary),
]
sample = np.round(random.exponential(1, 80), 3)
drawn = stats.bootstrap((sample,), np.mean, method="percentile", n_resamples=200_000, rng=random)
bootstrap = {"sample": sample.tolist(), "spread": [*drawn.confidence_interval, drawn.standard_error]}
Path("peers.json").write_text(json.dumps({"cases": cases, "bootstrap": bootstrap}) + "\n")
