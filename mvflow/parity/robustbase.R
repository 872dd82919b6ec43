# The estimators of robustbase and rrcov. Arguments and results are as in classical.R and robust.R.

# These packages work from the covariance matrix, which squares the condition number.
from_matrix <- function(x, center, covariance, support) {
  root <- chol(covariance)
  list(
    center = center, root = root, squared = colSums(backsolve(root, t(x) - center, transpose = TRUE)^2),
    support = as.logical(support), condition = kappa(cov2cor(covariance), exact = TRUE)
  )
}

robustbase_mcd <- function(x, fraction, start) {
  # For one variable the default is the exact MCD, and the deterministic one squares the variance by mistake.
  search <- if (ncol(x) == 1) 500 else "deterministic"
  fit <- suppressWarnings(robustbase::covMcd(x, alpha = fraction, nsamp = search, initHsets = cbind(start, start)))
  if (!is.null(fit$singularity)) singular("covMcd finds its subset singular")
  # mcd.wt comes from the final distances. The rows that were fitted are those that the raw estimate keeps.
  raw <- from_matrix(x, fit$raw.center, fit$raw.cov, TRUE)
  from_matrix(x, fit$center, fit$cov, raw$squared < qchisq(0.975, ncol(x)))
}

robustbase_ogk <- function(x) {
  if (ncol(x) == 1) stop("covOGK needs two variables")
  fit <- robustbase::covOGK(x, sigmamu = robustbase::scaleTau2)
  from_matrix(x, fit$center, fit$cov, fit$weights)
}

# CovMrcd finds its weight rho to four decimals only, so that is compared first, and the rest at mvflow's rho from
# mvflow's `starts`. `tied_scales` are mvflow's, for the variables whose Qn is zero.
fit_mrcd <- function(x, fraction, rho, starts, tied_scales, find_rho = FALSE) {
  # CovMrcd raises any scale below 0.001 to that. In these units it does so only where Qn is zero, to mvflow's scale.
  scales <- apply(x, 2, robustbase::Qn)
  units <- ifelse(scales > 0, scales, 1000 * tied_scales)
  standard <- sweep(x, 2, units, "/")
  own_rho <- if (find_rho) suppressWarnings(rrcov::CovMrcd(standard, alpha = fraction))@rho
  # It takes no fewer than two starts.
  fit <- rrcov::CovMrcd(standard, alpha = fraction, rho = rho, initHsets = cbind(starts, starts[, 1]))
  list(
    shrinkage = own_rho, center = fit@center * units, covariance = fit@cov * outer(units, units),
    correlation = cov2cor(fit@cov), distances = sqrt(fit@mah), support = seq_len(nrow(x)) %in% fit@best,
    # Qn is rounded to single precision. This makes the tolerance 1e-6.
    condition = max(1e-8 / .Machine$double.eps, abs(fit@center) / sqrt(diag(fit@cov)))
  )
}
