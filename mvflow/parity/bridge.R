# What r.py calls.

# The answers of one fit as plain doubles, or the text of R's error.
attempt <- function(name, ...) {
  tryCatch(
    lapply(Filter(length, get(name)(...)), function(value) unname(value + 0)),
    error = conditionMessage
  )
}

r_version <- function() as.character(getRversion())
