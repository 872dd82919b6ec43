# The classical and RMVN part of `mvflow run`, as an R user would script it, without the figures and the page.
# Usage: Rscript analysis.R ROOT TABLE.csv FOLDS.csv OUT.csv. The last column is the group.

library(MASS)
arguments <- commandArgs(TRUE)
source(file.path(arguments[1], "benchmarks", "peers.R"))
for (script in c("classical.R", "robust.R")) source(file.path(arguments[1], "mvflow", "parity", script))

table <- data.table::fread(arguments[2], data.table = FALSE)
x <- as.matrix(table[-ncol(table)])
g <- factor(table[[ncol(table)]])
folds <- read.csv(arguments[3])  # mvflow's, so that the answers can be compared
cores <- parallel::detectCores()

regions <- function(x) {
  classical <- estimate(x, list(name = "classical"))
  robust <- estimate(x, list(name = "rmvn"))
  level <- corrected_level(nrow(x), ncol(x), 0.1)
  list(robust$support, qchisq(c(0.9, level), ncol(x)), quantile(classical$squared, level), quantile(robust$squared, level))
}
support <- unsplit(lapply(split.data.frame(x, g), function(part) regions(part)[[1]]), g)
for (fold in 1:10) lapply(split.data.frame(x[folds$kfold != fold, ], g[folds$kfold != fold]), regions)
pca <- list(prcomp(x, scale. = TRUE), prcomp(x[support, ], scale. = TRUE))

nearest <- function(fits, new, log_dets) {
  max.col(-sapply(fits, function(f) mahalanobis(new, f$center, f$covariance) + log_dets * log_det(f)), "first")
}
all_rules <- function(train, test) {
  parts <- split.data.frame(x[train, ], g[train])
  robust <- lapply(parts, estimate, list(name = "rmvn"))
  pooled <- Reduce(`+`, Map(function(fit, part) (nrow(part) - 1) * fit$covariance, robust, parts))
  mass <- function(rule) max.col(predict(rule(x[train, ], g[train], prior = equal(g)), x[test, ])$posterior, "first")
  classes <- cbind(
    lda = mass(lda), qda = mass(qda), distance = nearest(lapply(parts, estimate, list(name = "classical")), x[test, ], 0),
    robust_lda = nearest(lapply(robust, modifyList, list(covariance = pooled)), x[test, ], 0),
    robust_qda = nearest(robust, x[test, ], 1)
  )
  colSums(classes != as.integer(g[test]))
}
answers <- c(
  apparent = all_rules(TRUE, TRUE) / nrow(x),
  loo = c(lda = loo_errors(x, g, lda), qda = loo_errors(x, g, qda)) / nrow(x),
  kfold = rowSums(sapply(1:10, function(fold) all_rules(folds$kfold != fold, folds$kfold == fold))) / nrow(x),
  holdout = all_rules(!folds$holdout, folds$holdout == 1) / sum(folds$holdout)
)

group_rates <- function(x, g, rule) {
  wrong <- max.col(rule(x, g, prior = equal(g), CV = TRUE)$posterior, "first") != as.integer(g)
  tapply(wrong, g, mean, na.rm = TRUE)
}
choose <- function(rows, rule, direction) {
  path <- search(x[rows, ], g[rows], rule, direction, cores = 1, function(...) mean(group_rates(...)))
  path <- path[order(lengths(path))]
  rates <- sapply(path, function(s) group_rates(x[rows, s, drop = FALSE], g[rows], rule))
  best <- rates[, which.min(colMeans(rates))]
  margin <- sqrt(sum(best * (1 - best) / tabulate(g[rows]))) / nlevels(g)
  path[[which(colMeans(rates) <= mean(best) + margin)[1]]]
}
# Fold 0 leaves out nothing: it is the selection on all rows.
jobs <- expand.grid(fold = 0:10, direction = c("forward", "backward"), rule = c("lda", "qda"), stringsAsFactors = FALSE)
errors <- unlist(parallel::mclapply(split(jobs, seq_len(nrow(jobs))), mc.cores = cores, function(job) {
  test <- folds$kfold == job$fold
  subset <- choose(!test, get(job$rule), job$direction)
  fit <- get(job$rule)(x[!test, subset, drop = FALSE], g[!test], prior = equal(g))
  if (any(test)) sum(max.col(predict(fit, x[test, subset, drop = FALSE])$posterior, "first") != as.integer(g[test])) else 0
}))
answers <- c(answers, tapply(errors, paste(jobs$direction, jobs$rule, sep = "."), sum) / nrow(x))
write.csv(data.frame(name = names(answers), rate = answers), arguments[4], row.names = FALSE)
