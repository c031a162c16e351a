# Reading, fitting and writing, shared by every script. Paths start at the repository's root.
library(splines)
rcs <- rms::rcs
options(warn = 1)

path_of <- function(name) {
  paths <- file.path(c("tests/reference/data", "examples/data"), paste0(name, ".csv"))
  paths[file.exists(paths)][1]
}

# Levels sort ignoring case and with numbers by value, whatever the locale.
as_levels <- function(x) {
  if (!is.character(x)) return(x)
  values <- unique(x[!is.na(x)])
  factor(x, values[stringi::stri_order(tolower(values), numeric = TRUE, locale = "en")])
}

read_data <- function(data) {
  if (is.character(data)) data <- read.csv(data, na.strings = "")
  data[] <- lapply(data, as_levels)
  data
}

# `data` is the name of a CSV file or a data frame; `...` are options of logitreport.fit.
case <- function(id, data, formula, ..., r_formula = NULL) {
  options <- list(...)
  names(options) <- as.character(names(options))
  if (is.character(data)) data <- path_of(data)
  c(list(id = id, data = data, formula = formula, options = options), r_formula = r_formula)
}

formula_of <- function(case) {
  as.formula(if (is.null(case$r_formula)) case$formula else case$r_formula, globalenv())
}

# The case's rows, with its reference levels first and its frequency weights as repeated rows.
rows_of <- function(case) {
  rows <- read_data(case$data)
  options <- case$options
  for (v in names(options$reference)) rows[[v]] <- relevel(rows[[v]], options$reference[[v]])
  if (!is.null(options$event)) {
    outcome <- all.vars(formula_of(case))[1]
    rows[[outcome]] <- as.numeric(rows[[outcome]] == options$event)
  }
  if (!is.null(options$frequency_weights)) {
    rows <- rows[rep(seq_len(nrow(rows)), rows[[options$frequency_weights]]), ]
  }
  rows
}

tight <- glm.control(epsilon = 1e-14, maxit = 100)

# glm's covariance is from the step before its last, so restart it at the estimate. Its rank
# tolerance follows epsilon, so aliased models keep the default and converge by the restarts.
fit_glm <- function(formula, rows, family = binomial(), ...) {
  run <- function(...) do.call("glm", list(formula, family, rows, ...))
  model <- run(...)
  control <- if (anyNA(coef(model))) glm.control() else tight
  for (restart in 1:3) {
    start <- replace(coef(model), is.na(coef(model)), 0)
    model <- run(start = start, control = control, ...)
  }
  stopifnot(model$converged, max(abs(coef(model) - start), na.rm = TRUE) < 1e-8)
  model
}

fit_case <- function(case) fit_glm(formula_of(case), rows_of(case))

two_arms <- function(control, treated, size = 10) {
  data.frame(treated = rep(0:1, each = size),
             y = rep(c(1, 0, 1, 0), c(control, size - control, treated, size - treated)))
}

is_grouped <- function(case) startsWith(case$formula, "cbind(")

# One row a person. A grouped outcome becomes the 0/1 column .event.
individuals <- function(case) {
  rows <- rows_of(case)
  formula <- formula_of(case)
  if (is_grouped(case)) {
    formula <- formula(terms(formula, data = rows))  # or a dot would take in the counts
    counts <- eval(formula[[2]], rows)
    rows <- rows[rep(rep(seq_len(nrow(rows)), 2), counts), , drop = FALSE]
    rows$.event <- rep(1:0, colSums(counts))
    formula[[2]] <- quote(.event)
  }
  list(formula = formula, rows = rows)
}

fit_individuals <- function(case) do.call(fit_glm, individuals(case))

used_rows <- function(model, rows) rows[setdiff(seq_len(nrow(rows)), model$na.action), ]

# Write all that an expression learns from `rows` into it as constants. R does so only for an
# outermost scale, poly, ns or bs, and learns the rest again from the rows being predicted.
freeze <- function(expr, rows) {
  if (!is.call(expr)) return(expr)
  name <- sub(".*::", "", deparse(expr[[1]]))
  value <- eval(expr, rows, globalenv())
  if (name %in% c("mean", "median", "sd")) return(value)
  for (i in seq_along(expr)[-1]) expr[[i]] <- freeze(expr[[i]], rows)
  if (name == "rcs") return(call("rcs", expr[[2]], attr(value, "parms")))
  if (name == "scale") {
    learned <- function(what) if (is.null(attr(value, what))) FALSE else attr(value, what)
    return(call("c", call("scale", expr[[2]], learned("scaled:center"), learned("scaled:scale"))))
  }
  if (name %in% c("factor", "as.factor") && length(expr) == 2) {
    return(call("factor", expr[[2]], levels(value)))
  }
  if (name == "cut") {
    expr <- match.call(cut.default, expr)
    count <- eval(expr$breaks)
    if (length(count) == 1) {
      ends <- range(eval(expr$x, rows), na.rm = TRUE)
      breaks <- seq.int(ends[1], ends[2], length.out = count + 1)
      expr$breaks <- replace(breaks, c(1, count + 1), ends + c(-1, 1) * diff(ends) / 1000)
    }
    return(expr)
  }
  if (name %in% c("poly", "ns", "bs")) return(makepredictcall(value, expr))
  expr
}

frozen_terms <- function(model, rows) {
  terms <- delete.response(terms(model))
  variables <- as.list(attr(terms, "variables"))[-1]
  attr(terms, "predvars") <- as.call(c(quote(list), lapply(variables, freeze, rows)))
  terms
}

# A function from new rows to their estimable design columns, with the offset as an attribute.
encoder <- function(model, rows) {
  terms <- frozen_terms(model, rows)
  estimable <- !is.na(coef(model, complete = TRUE))
  encode <- function(new) {
    for (v in intersect(names(new), names(Filter(is.factor, rows)))) {
      new[[v]] <- factor(new[[v]], levels(rows[[v]]))
    }
    frame <- suppressWarnings(model.frame(terms, new, na.action = na.pass, xlev = model$xlevels))
    offset <- model.offset(frame)
    structure(model.matrix(terms, frame)[, estimable, drop = FALSE],
              offset = if (is.null(offset)) 0 else offset)
  }
  stopifnot(max(abs(encode(used_rows(model, rows)) - model.matrix(model)[, estimable])) < 1e-9)
  encode
}

link <- function(x, beta) unname(drop(x %*% beta[!is.na(beta)]) + attr(x, "offset"))
delta_error <- function(gradient, covariance) {
  gradient <- rbind(gradient)
  unname(sqrt(rowSums((gradient %*% covariance) * gradient)))
}

records <- function(rows) {
  lapply(seq_len(nrow(rows)), function(i) lapply(rows[i, , drop = FALSE], as.vector))
}

# The test and interval of an estimate; t on `df` degrees of freedom, which is normal when Inf.
wald <- function(estimate, std_error, df = Inf, level = 0.95) {
  margin <- qt((1 + level) / 2, df) * std_error
  statistic <- estimate / std_error
  data.frame(estimate, std_error, statistic, p_value = 2 * pt(-abs(statistic), df),
             conf_low = estimate - margin, conf_high = estimate + margin, row.names = NULL)
}

wald_table <- function(beta, covariance, ...) {
  data.frame(term = names(beta), wald(unname(beta), unname(sqrt(diag(covariance))), ...))
}

chi_squared <- function(statistic, df) {
  data.frame(statistic, df, p_value = pchisq(statistic, df, lower.tail = FALSE), row.names = NULL)
}

# Twice the fall in log-likelihood when sum(contrast * beta) is held at `value`.
profile_statistic <- function(model, contrast, value) {
  beta <- coef(model, complete = FALSE)
  x <- model.matrix(model)[, names(beta), drop = FALSE]
  j <- which.max(abs(contrast) * sqrt(diag(vcov(model, complete = FALSE))))
  free <- x[, -j, drop = FALSE] - outer(x[, j], contrast[-j] / contrast[j])
  offset <- x[, j] * value / contrast[j] + if (is.null(model$offset)) 0 else model$offset
  held <- glm.fit(free, model$y, model$prior.weights, offset = offset, family = binomial(),
                  control = glm.control(1e-13, 100))
  stopifnot(held$converged)
  held$deviance - deviance(model)
}

likelihood <- function(model, contrast) {
  estimate <- sum(contrast * coef(model, complete = FALSE))
  error <- delta_error(contrast, vcov(model, complete = FALSE))
  bound <- function(side, level) {
    excess <- function(z) {
      profile_statistic(model, contrast, estimate + side * z * error) - qchisq(level, 1)
    }
    estimate + side * error * uniroot(excess, c(0.5, 3), extendInt = "upX", tol = 1e-12)$root
  }
  test <- chi_squared(profile_statistic(model, contrast, 0), 1)
  data.frame(estimate, std_error = error, test[-2],
             conf_low = bound(-1, 0.95), conf_high = bound(1, 0.95),
             conf_low_90 = bound(-1, 0.9), conf_high_90 = bound(1, 0.9))
}

# For each predictor, which design columns belong to a term that uses it.
columns_by_variable <- function(model) {
  uses <- lapply(attr(terms(model), "term.labels"), function(term) all.vars(str2lang(term)))
  assign <- attr(model.matrix(model), "assign")
  sapply(unique(unlist(uses)), simplify = FALSE,
         function(v) assign %in% which(vapply(uses, function(u) v %in% u, TRUE)))
}

stack_rows <- function(items, f) {
  table <- do.call(rbind, lapply(items, f))
  rownames(table) <- NULL
  table
}

each_case <- function(cases, f) {
  stopifnot(!anyDuplicated(vapply(cases, `[[`, "", "id")))
  lapply(cases, function(case) {
    c(case, withCallingHandlers(f(case), error = function(e) message("In case ", case$id)))
  })
}

# One case a line, so that a change shows as a small difference.
write_reference <- function(name, about, ...) {
  json <- function(x) {
    jsonlite::toJSON(x, digits = NA, na = "null", auto_unbox = TRUE, dataframe = "columns")
  }
  groups <- list(...)
  lines <- vapply(groups, function(cases) paste(vapply(cases, json, ""), collapse = ",\n"), "")
  parts <- c(paste0('"about":', json(about)), sprintf('"%s":[\n%s\n]', names(groups), lines))
  writeLines(c("{", paste(parts, collapse = ",\n"), "}"), sprintf("tests/reference/%s.json", name))
}
