"""The methods written plainly from their definitions, slowly and with nothing from mvflow."""

import math
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import chi2, f

TIE = 1 + 1e-9


def classical(x):
    return x.mean(axis=0), np.atleast_2d(np.cov(x, rowvar=False))


def squared(x, center, covariance):
    return np.sum((x - center).T * np.linalg.solve(covariance, (x - center).T), axis=0)


def log_det(matrix):
    return np.linalg.slogdet(matrix)[1]


def concentrate(x, kept, steps):
    for _ in range(steps):
        distances = squared(x, *classical(x[kept]))
        kept = distances <= np.median(distances) * TIE
    return kept


def rescaled(x, kept, level):
    center, covariance = classical(x[kept])
    return center, covariance * np.median(squared(x, center, covariance)) / chi2.ppf(level, x.shape[1])


def estimate(x, estimator):
    """The centre, the covariance and the support."""
    x = np.asarray(x)
    n, p = x.shape
    everything = np.ones(n, bool)
    if estimator == "classical":
        return *classical(x), everything
    middle = np.median(x, axis=0)
    euclidean = np.sum((x - middle) ** 2, axis=1)
    radius = np.median(euclidean)
    start, steps = (everything, 10) if estimator == "dgk" else (euclidean <= radius * TIE, 5)
    kept = concentrate(x, start, steps)
    if estimator in ("fch", "rfch", "rmvn"):
        rival = concentrate(x, everything, 5)
        center, covariance = classical(x[rival])
        if np.sum((center - middle) ** 2) < radius and log_det(covariance) < log_det(classical(x[kept])[1]):
            kept = rival
    fit = rescaled(x, kept, 0.5)
    for _ in range(2 if estimator in ("rfch", "rmvn") else 0):
        kept = squared(x, *fit) <= chi2.ppf(0.975, p)
        fit = rescaled(x, kept, min(0.5 * 0.975 * n / kept.sum(), 0.995) if estimator == "rmvn" else 0.5)
    return *fit, kept


def squared_cutoff(x, kind, alpha):
    x = np.asarray(x)
    n, p = x.shape
    if kind == "classical":
        return chi2.ppf(1 - alpha, p)
    if kind == "jackknife":
        left_out = [squared(x[[i]], *classical(np.delete(x, i, axis=0)))[0] for i in range(n)]
        return sorted(left_out)[math.ceil((n + 1) * (1 - Fraction(str(alpha)))) - 1]
    level = 1 - alpha + (min(0.05, p / n) if alpha > 0.1 else min(alpha / 2, 10 * alpha * p / n))
    level = 1 - alpha if level < 1 - alpha + 0.001 else level
    if kind == "parametric":
        return chi2.ppf(level, p)
    center, covariance, _ = estimate(x, "rmvn" if kind == "semiparametric" else "classical")
    return np.quantile(squared(x, center, covariance), level)


def scores(rule, x, groups, new, priors, estimator="classical"):
    """New rows × sorted groups; the largest wins. With priors, the log posterior up to a constant per row."""
    x, groups, new = np.asarray(x), np.asarray(groups), np.asarray(new)
    parts = [x[groups == label] for label in np.unique(groups)]
    fits = [estimate(part, estimator)[:2] for part in parts]
    if rule == "lda":
        pooled = sum((len(part) - 1) * fit[1] for part, fit in zip(parts, fits, strict=True))
        fits = [(center, pooled / (len(x) - len(parts))) for center, _ in fits]
    if rule == "density":
        return np.transpose([log_kernel_density(part, new) for part in parts]) + np.log(priors)
    distances = np.transpose([squared(new, *fit) for fit in fits])
    if rule == "distance":
        return -distances
    if rule in ("lda", "qda"):
        return -(distances + [log_det(covariance) for _, covariance in fits]) / 2 + np.log(priors)
    reaches = np.array([squared(part, *fit).max() for part, fit in zip(parts, fits, strict=True)])
    holds = distances <= reaches * TIE
    inside = -distances if rule == "ddiscr" else np.transpose([log_ball_density(part, new) for part in parts])
    return np.where(holds.any(axis=1)[:, None], np.where(holds, inside, -np.inf), -distances / reaches)


def log_kernel_density(rows, new):
    n, p = rows.shape
    bandwidth = n ** (-2 / (p + 4)) * classical(rows)[1]
    exponents = [-squared(new, row, bandwidth) / 2 for row in rows]
    return logsumexp(exponents, axis=0) - np.log(n) - log_det(2 * np.pi * bandwidth) / 2


def log_ball_density(rows, new):
    n, p = rows.shape
    radius = np.sort(cdist(rows, [rows.mean(axis=0)])[:, 0])[math.ceil(2 * math.sqrt(n)) - 1]
    near = np.sum(cdist(new, rows) ** 2 <= radius**2 * TIE, axis=1)
    return np.log(np.maximum(near / (n * radius**p), 1e-300))


def winners(scores):
    """Ties go to the first group."""
    return np.argmax(scores >= scores.max(axis=1, keepdims=True) - 1e-11, axis=1)


def left_out_scores(rule, x, groups, priors, tests, estimator="classical"):
    """`tests` lists the rows that each fit leaves out. A row that is in none gets NaN."""
    x, groups = np.asarray(x), np.asarray(groups)
    found = np.full((len(x), len(priors)), np.nan)
    for test in tests:
        train = np.delete(np.arange(len(x)), test)
        found[test] = scores(rule, x[train], groups[train], x[test], priors, estimator)
    return found


def wilks(x, groups):
    x, groups = np.asarray(x), np.asarray(groups)
    within = x.copy()
    for label in np.unique(groups):
        within[groups == label] -= x[groups == label].mean(axis=0)
    total = x - x.mean(axis=0)
    return np.exp(log_det(within.T @ within) - log_det(total.T @ total))


def greedy_path(x, groups, criterion, direction, forced=(), cap=None):
    """The subsets visited. `criterion` takes a list of names, and gives None if they cannot be fitted."""
    subset = list(x) if direction == "backward" else list(forced)
    path = [subset] if subset else []
    while True:
        if direction == "forward":
            moves = {name: [*subset, name] for name in x if name not in subset and len(subset) != cap}
        else:
            moves = {name: [v for v in subset if v != name] for name in subset if name not in forced}
        rates = {name: criterion(moved) for name, moved in moves.items() if moved}
        ranked = [
            (round(rate, 11), round(np.log(wilks(x[moves[name]], groups)), 8), name)
            for name, rate in rates.items()
            if rate is not None
        ]
        if not ranked:
            return path
        subset = moves[min(ranked)[2]]
        path.append(subset)


def partial_f(x, groups, subset, name):
    """F and its p-value for one variable, given the others of `subset`."""
    others, k = [v for v in subset if v != name], len(set(groups))
    df = len(x) - k - len(others)
    statistic = (wilks(x[others], groups) / wilks(x[[*others, name]], groups) - 1) * df / (k - 1)
    return statistic, f.sf(statistic, k - 1, df)


def stepdisc(x, groups, direction):
    """The subsets that SAS's STEPDISC visits, entering and staying at 0.15."""
    subset = list(x) if direction == "backward" else []
    path = [subset] if subset else []
    while True:
        tests = {name: partial_f(x, groups, subset, name) for name in x}
        weakest = min(subset, key=tests.get, default=None)
        strongest = max((name for name in x if name not in subset), key=tests.get, default=None)
        if direction != "forward" and len(subset) > 1 and tests[weakest][1] > 0.15:
            subset = [name for name in subset if name != weakest]
        elif direction != "backward" and strongest and tests[strongest][1] <= 0.15:
            subset = [*subset, strongest]
        else:
            return path
        path.append(subset)


def is_separated(x, y):
    """The groups overlap exactly when weights of at least 1 make the signed rows sum to zero."""
    signed = np.column_stack([np.ones(len(x)), x - np.median(x, axis=0)]) * np.where(y, 1, -1)[:, None]
    signed /= np.linalg.norm(signed, axis=1)[:, None]
    solved = linprog(np.zeros(len(x)), A_eq=signed.T, b_eq=np.zeros(len(signed.T)), bounds=(1, None))
    assert solved.status in (0, 2), solved.message
    return solved.status == 2
