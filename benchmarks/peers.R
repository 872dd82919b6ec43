# The work that R is timed on. Each function returns the answer that mvflow's is checked against.

library(MASS)

equal <- function(g) rep(1 / nlevels(g), nlevels(g))

mcd_center <- function(x) robustbase::covMcd(x)$center
mcd_flags <- function(x) robustbase::covMcd(x)$mcd.wt == 0
deterministic_mcd <- function(x) robustbase::covMcd(x, nsamp = "deterministic")$cov
ogk <- function(x) robustbase::covOGK(x, sigmamu = robustbase::scaleTau2)$cov
mrcd <- function(x) rrcov::CovMrcd(x)@best
components <- function(x) prcomp(x, scale. = TRUE)$sdev
canonical <- function(x, y) cancor(x, y)$cor
distances <- function(x) sqrt(mahalanobis(x, colMeans(x), cov(x)))
logistic <- function(x, g) coef(glm(g ~ ., binomial, as.data.frame(x)))
fitted_classes <- function(x, g, rule) as.integer(predict(match.fun(rule)(x, g, prior = equal(g)), x)$class)

# From the posteriors, since MASS picks at random between close classes.
loo_errors <- function(x, g, rule) {
  sum(max.col(match.fun(rule)(x, g, prior = equal(g), CV = TRUE)$posterior, "first") != as.integer(g), na.rm = TRUE)
}

log_wilks <- function(x, g) {
  within <- x - apply(x, 2, ave, g)
  c(determinant(crossprod(within))$modulus - determinant(crossprod(scale(x, scale = FALSE)))$modulus)
}

# The subsets that a search visits. The candidates of a step are shared among the cores.
search <- function(x, g, rule, direction, cores, criterion = loo_errors) {
  subset <- if (direction == "forward") integer() else seq_len(ncol(x))
  path <- if (length(subset)) list(subset)
  while (length(subset) != if (direction == "forward") ncol(x) else 1) {
    moves <- if (direction == "forward") {
      lapply(setdiff(seq_len(ncol(x)), subset), function(j) c(subset, j))
    } else {
      lapply(subset, function(j) setdiff(subset, j))
    }
    rates <- unlist(parallel::mclapply(moves, function(s) criterion(x[, s, drop = FALSE], g, rule), mc.cores = cores))
    tied <- moves[rates <= min(rates) + 1e-12]
    best <- if (length(tied) == 1) 1 else which.min(sapply(tied, function(s) log_wilks(x[, s, drop = FALSE], g)))
    subset <- tied[[best]]
    path <- c(path, list(subset))
  }
  path
}

# Which variables are in each subset of the paths in the given directions, as a column for each subset.
visited <- function(x, g, rule, ...) {
  paths <- lapply(c(...), function(direction) search(x, g, rule, direction, cores = 1))
  sapply(unlist(paths, recursive = FALSE), function(subset) seq_len(ncol(x)) %in% subset)
}
