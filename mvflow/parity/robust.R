# Olive's estimators and prediction regions, written plainly from their definitions as a second opinion on
# mvflow.stats: every step refits from scratch. Arguments and results are as in classical.R.

singular <- function(message) stop(errorCondition(message, class = "singular"))

# The mean of the chosen rows, a triangular root of their covariance, and every row's squared distance.
moments <- function(x, rows = rep(TRUE, nrow(x))) {
  kept <- x[rows, , drop = FALSE]
  constant <- apply(kept, 2, function(v) diff(range(v)) <= 4 * .Machine$double.eps * max(abs(v)))
  center <- colMeans(kept)
  decomposition <- qr(sweep(kept, 2, center) / sqrt(nrow(kept) - 1))
  if (any(constant) || decomposition$rank < ncol(x)) singular("the covariance of the kept rows is singular")
  root <- qr.R(decomposition)
  squared <- colSums(backsolve(root, t(x) - center, transpose = TRUE)^2)
  list(center = center, root = root, squared = squared, support = rows)
}

log_det <- function(fit) 2 * sum(log(abs(diag(fit$root))))

up_to_median <- function(values) values <= median(values) * (1 + 1e-9)

concentrate <- function(x, fit, steps) {
  for (step in seq_len(steps)) fit <- moments(x, up_to_median(fit$squared))
  fit
}

rescale <- function(fit, level = 0.5) {
  factor <- median(fit$squared) / qchisq(level, length(fit$center))
  modifyList(fit, list(root = fit$root * sqrt(factor), squared = fit$squared / factor))
}

from_median <- function(x, points = t(x)) colSums(as.matrix(points - apply(x, 2, median))^2)

dgk_attractor <- function(x, steps) concentrate(x, moments(x), steps)

mb_attractor <- function(x) concentrate(x, moments(x, up_to_median(from_median(x))), 5)

fch <- function(x) {
  dgk <- tryCatch(dgk_attractor(x, 5), singular = function(e) NULL)
  mb <- tryCatch(mb_attractor(x), singular = function(e) NULL)
  if (is.null(dgk) && is.null(mb)) singular("both attractors are singular")
  take_dgk <- is.null(mb) ||
    (!is.null(dgk) && from_median(x, dgk$center) < median(from_median(x)) && log_det(dgk) < log_det(mb))
  rescale(if (take_dgk) dgk else mb)
}

reweight <- function(x, level) {
  fit <- fch(x)
  for (step in 1:2) {
    kept <- fit$squared <= qchisq(0.975, ncol(x))
    fit <- rescale(moments(x, kept), level(sum(kept)))
  }
  fit
}

# `estimator` is a list of a name and its parameters.
estimate <- function(x, estimator, start = NULL) {
  if (estimator$name != "classical" && nrow(x) < 2 * (ncol(x) + 1)) stop("there are fewer than 2(p + 1) rows")
  fit <- switch(estimator$name,
    classical = moments(x),
    dgk = rescale(dgk_attractor(x, 10)),
    mb = rescale(mb_attractor(x)),
    fch = fch(x),
    rfch = reweight(x, function(m) 0.5),
    rmvn = reweight(x, function(m) min(0.5 * 0.975 * nrow(x) / m, 0.995)),
    mcd = robustbase_mcd(x, estimator$fraction, start),
    ogk = robustbase_ogk(x)
  )
  condition <- max(fit$condition, condition_number(x[fit$support, , drop = FALSE]))
  modifyList(fit, list(covariance = crossprod(fit$root), condition = condition))
}

fit_estimator <- function(x, estimator, start = NULL) {
  fit <- estimate(x, estimator, start)
  c(
    fit[c("center", "covariance", "support", "condition")],
    list(correlation = cov2cor(fit$covariance), distances = sqrt(fit$squared))
  )
}

# The level, raised for small samples, at which the last three of Olive's regions are cut.
corrected_level <- function(n, p, alpha) {
  level <- 1 - alpha + if (alpha > 0.1) min(0.05, p / n) else min(alpha / 2, 10 * alpha * p / n)
  if (level < 1 - alpha + 0.001) 1 - alpha else level
}

fit_region <- function(x, kind, alpha, estimator) {
  n <- nrow(x)
  p <- ncol(x)
  fit <- estimate(x, if (kind %in% c("semiparametric", "parametric")) estimator else list(name = "classical"))
  limit <- switch(kind,
    classical = qchisq(1 - alpha, p),
    parametric = qchisq(corrected_level(n, p, alpha), p),
    jackknife = {
      rank <- ceiling(round((n + 1) * (1 - alpha), 8))
      if (rank > n) stop("there are too few rows for this level")
      # A row's leave-one-out distance grows with its ordinary one, so one refit finds the cut-off.
      row <- order(fit$squared)[rank]
      moments(x, seq_len(n) != row)$squared[row]
    },
    quantile(fit$squared, corrected_level(n, p, alpha), names = FALSE)
  )
  list(
    cutoff = sqrt(limit), log_volume = p / 2 * log(pi * limit) - lgamma(p / 2 + 1) + log_det(fit) / 2,
    inside = ifelse(abs(fit$squared / limit - 1) < 1e-9, NA, fit$squared <= limit), condition = fit$condition
  )
}

# The rows that PCA and CCA fit: all of them, or the union of the groups' supports.
fitted_rows <- function(x, codes, estimator) {
  if (estimator$name == "classical") return(TRUE)
  unsplit(lapply(split.data.frame(x, codes), function(part) estimate(part, estimator)$support), codes)
}

fit_robust_rule <- function(x, codes, estimator, rule, priors) {
  fits <- lapply(split.data.frame(x, codes), estimate, estimator)
  weights <- (tabulate(codes) - 1) / (nrow(x) - length(fits))
  pooled <- qr.R(qr(do.call(rbind, Map(function(fit, weight) sqrt(weight) * fit$root, fits, weights))))
  scores <- mapply(function(fit, prior) {
    if (rule == "lda") fit$root <- pooled
    log(prior) - (log_det(fit) + colSums(backsolve(fit$root, t(x) - fit$center, transpose = TRUE)^2)) / 2
  }, fits, prior_vector(priors, codes))
  odds <- exp(scores - apply(scores, 1, max))
  posterior <- odds / rowSums(odds)
  list(
    posterior = posterior, classes = firm_classes(max.col(posterior), posterior),
    condition = max(sapply(fits, `[[`, "condition"))
  )
}
