# rrcov's robust linear rule under equal priors. Groups are numbered from 1. Where it has no fit, the classes are NA.
linda_classes <- function(x, groups, new, method) {
  set.seed(1)
  k <- max(groups)
  classes <- function() {
    fit <- rrcov::Linda(x, factor(groups), prior = rep(1 / k, k), method = method)
    as.numeric(rrcov::predict(fit, new)@classification)
  }
  tryCatch(suppressWarnings(classes()), error = function(error) rep(NA_real_, nrow(new)))
}
