# R's own classical fits. Each takes a matrix without names and groups coded 1..k, so that none of the user's
# text reaches R, and returns a list of numeric arrays. NA marks a value on which R has no firm answer.

# By how much the data magnify rounding errors: through near dependence, or values far from zero.
condition_number <- function(x, centred = scale(x, scale = FALSE)) {
  norms <- sqrt(colSums(centred^2))
  singular <- svd(sweep(centred, 2, norms, "/"), 0, 0)$d
  max(singular, sqrt(colSums(x^2)) / norms) / min(singular)
}

fit_mahalanobis <- function(x) {
  standard <- scale(x) # solve() judges singularity in the units it is given
  list(
    center = colMeans(x), covariance = cov(x), correlation = cor(x),
    distances = sqrt(mahalanobis(standard, colMeans(standard), cor(x))),
    condition = max(condition_number(x), kappa(cor(x), exact = TRUE)) # solve() works from the matrix
  )
}

fit_prcomp <- function(x, scale, estimator, codes) {
  fit <- prcomp(x[fitted_rows(x, codes, estimator), , drop = FALSE], scale. = scale)
  list(
    center = fit$center, scale = if (scale) fit$scale, sdev = fit$sdev, rotation = fit$rotation,
    scores = predict(fit, x),
    condition = max(1, abs(fit$center) / if (scale) fit$scale else fit$sdev[1])
  )
}

fit_cancor <- function(x, x_count, estimator, codes) {
  rows <- fitted_rows(x, codes, estimator)
  first <- x[rows, seq_len(x_count), drop = FALSE]
  second <- x[rows, -seq_len(x_count), drop = FALSE]
  fit <- cancor(first, second)
  if (nrow(fit$xcoef) + nrow(fit$ycoef) < ncol(x)) stop("cancor drops columns that it finds dependent")
  list(
    center = c(fit$xcenter, fit$ycenter), correlations = fit$cor, x_coef = fit$xcoef, y_coef = fit$ycoef,
    condition = max(condition_number(first), condition_number(second))
  )
}

# MASS draws lots between classes whose posteriors are within about 1e-5.
firm_classes <- function(classes, posterior) {
  close <- rowSums(posterior > apply(posterior, 1, max) - 2e-5) > 1
  ifelse(close, NA, as.integer(classes))
}

# MASS takes priors by position, so the levels are spelt out.
as_groups <- function(codes) factor(codes, levels = seq_len(max(codes)))

prior_vector <- function(priors, groups) {
  counts <- tabulate(groups)
  weights <- if (is.numeric(priors)) c(priors) else switch(priors, equal = counts^0, proportional = counts)
  weights / sum(weights)
}

# CV = TRUE exponentiates without scaling each row, so a distant row's posteriors lose digits and then become
# NaN. Such rows are refitted instead: `most` of them, since each costs a whole fit.
leave_one_out <- function(method, x, groups, prior, distant, most = 50) {
  fit <- method(x, groups, prior = prior, CV = TRUE)
  posterior <- fit$posterior
  classes <- as.integer(fit$class)
  doubtful <- which(distant | is.na(rowSums(posterior)))
  posterior[doubtful, ] <- NA
  for (row in head(doubtful, most)) {
    refit <- predict(method(x[-row, , drop = FALSE], groups[-row], prior = prior), x[row, , drop = FALSE])
    posterior[row, ] <- refit$posterior
    classes[row] <- as.integer(refit$class)
  }
  list(loo_posterior = posterior, loo_classes = firm_classes(classes, posterior))
}

# Whether a row, once left out, lies so far from its group that exp() nears underflow at -708.
is_distant <- function(squared, sizes, df, log_det_range = 0) {
  inflation <- sizes / (sizes - 1)
  inflation^2 * squared / pmax(1 - inflation * squared / df, 0) + log_det_range > 2 * 650
}

fit_lda <- function(x, codes, priors) {
  groups <- as_groups(codes)
  prior <- prior_vector(priors, groups)
  # lda only warns when it drops collinear directions, and then fits another model.
  fit <- tryCatch(MASS::lda(x, groups, prior = prior), warning = function(w) stop(conditionMessage(w)))
  predicted <- predict(fit, x)
  centred <- x - fit$means[groups, , drop = FALSE]
  df <- nrow(x) - nlevels(groups)
  distant <- is_distant(df * hat(centred, intercept = FALSE), fit$counts[groups], df)
  c(
    list(
      priors = fit$prior, means = fit$means, scaling = fit$scaling, singular_values = fit$svd,
      scores = predicted$x,
      posterior = predicted$posterior, classes = firm_classes(predicted$class, predicted$posterior),
      condition = condition_number(x, centred)
    ),
    leave_one_out(MASS::lda, x, groups, prior, distant)
  )
}

fit_qda <- function(x, codes, priors) {
  groups <- as_groups(codes)
  prior <- prior_vector(priors, groups)
  fit <- MASS::qda(x, groups, prior = prior)
  predicted <- predict(fit, x)
  parts <- split.data.frame(x, groups)
  sizes <- fit$counts[groups]
  squared <- (sizes - 1) * (unsplit(lapply(parts, hat), groups) - 1 / sizes)
  # A group's scaling is a triangular root of its inverse covariance, each column with an arbitrary sign.
  roots <- lapply(seq_along(parts), function(j) {
    root <- matrix(fit$scaling[, , j], ncol(x))
    sweep(root, 2, sign(diag(root)), "*")
  })
  c(
    list(
      priors = fit$prior, means = fit$means, scaling = do.call(cbind, roots), log_determinants = fit$ldet,
      posterior = predicted$posterior, classes = firm_classes(predicted$class, predicted$posterior),
      condition = max(sapply(parts, condition_number))
    ),
    leave_one_out(MASS::qda, x, groups, prior, is_distant(squared, sizes, sizes - 1, diff(range(fit$ldet))))
  )
}

logistic_answers <- function(x, estimate, std_error, probability, firth) {
  weights <- probability * (1 - probability)
  centred <- sqrt(weights) * sweep(x, 2, colSums(weights * x) / sum(weights))
  list(
    firth = firth, estimate = estimate, std_error = std_error, z = estimate / std_error,
    p_value = 2 * pnorm(-abs(estimate / std_error)), posterior = cbind(1 - probability, probability),
    condition = condition_number(sqrt(weights) * x, centred)
  )
}

fit_glm <- function(x, codes) {
  y <- codes == 2
  fit <- suppressWarnings(glm(y ~ x, binomial, maxit = 200))
  if (!fit$converged || anyNA(coef(fit))) stop("glm does not converge to a fit of full rank")
  # glm stops early, and takes standard errors from the weights before its last step. A tighter epsilon can be
  # below the rounding of the deviance, so take further steps instead: each squares the error.
  for (step in 1:4) fit <- suppressWarnings(glm(y ~ x, binomial, start = coef(fit), maxit = 1))
  answers <- logistic_answers(x, coef(fit), sqrt(diag(vcov(fit))), fitted(fit), firth = FALSE)
  # Beyond log odds of 30, glm holds a row's weight at epsilon. That costs it digits, which are measured here: in
  # the standard errors by those rows' leverage, and in the estimates by the Newton step that is left to take.
  design <- cbind(1, x)
  held <- hat(sqrt(fit$weights) * design, intercept = FALSE)[abs(fit$linear.predictors) > 30]
  score <- crossprod(design, y - plogis(fit$linear.predictors))
  own_error <- sum(held) + sqrt(sum(backsolve(fit$R, score, transpose = TRUE)^2))
  modifyList(answers, list(condition = max(answers$condition, own_error / .Machine$double.eps)))
}

fit_logistf <- function(x, codes, second_start = NULL) {
  # Its limits on steps are absolute, so it is given standardised columns. Firth's fit does not depend on units.
  data <- list(y = as.numeric(codes == 2), standard = scale(x))
  slopes <- diag(1 / attr(data$standard, "scaled:scale"), ncol(x))
  to_units <- rbind(c(1, -colMeans(x) %*% slopes), cbind(0, slopes))
  control <- logistf::logistf.control(maxit = 5000, lconv = 1e-12, gconv = 1e-12, xconv = 1e-12)
  climb <- function(...) {
    tryCatch(
      logistf::logistf(y ~ standard, data = data, pl = FALSE, control = control, ...),
      warning = function(w) stop(conditionMessage(w))
    )
  }
  fit <- climb()
  # The penalised likelihood can have several maxima, and logistf stops at the first. The higher one is right.
  if (!is.null(second_start)) {
    other <- climb(init = backsolve(to_units, second_start))
    if (other$loglik["full"] > fit$loglik["full"] + 1e-8) fit <- other
  }
  covariance <- to_units %*% fit$var %*% t(to_units)
  answers <- logistic_answers(x, c(to_units %*% coef(fit)), sqrt(diag(covariance)), fit$predict, firth = TRUE)
  modifyList(answers, list(p_value = NULL)) # mvflow's come from the profile likelihood, which can have several ridges
}

# Forward selection by the F of an analysis of covariance, with manova's Wilks' lambda for each subset.
fit_manova <- function(x, codes) {
  groups <- as_groups(codes)
  entered <- partial_f <- wilks <- c()
  while (length(entered) < ncol(x)) {
    candidates <- setdiff(seq_len(ncol(x)), entered)
    covariates <- cbind(1, x[, entered])
    tests <- sapply(candidates, function(j) unlist(anova(lm(x[, j] ~ 0 + covariates + groups))["groups", ]))
    best <- which.max(tests["F value", ])
    if (tests["Pr(>F)", best] > 0.15) break
    entered <- c(entered, candidates[best])
    partial_f <- c(partial_f, tests["F value", best])
    wilks <- c(wilks, if (length(entered) == 1) {
      1 - summary(lm(x[, entered] ~ groups))$r.squared
    } else {
      summary(manova(x[, entered] ~ groups), test = "Wilks")$stats[1, "Wilks"]
    })
  }
  if (is.null(entered)) stop("no variable enters")
  list(entered = entered, wilks = wilks, partial_f = partial_f, condition = condition_number(x))
}
