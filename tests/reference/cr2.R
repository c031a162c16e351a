# CR2 errors for the weighted least squares of the last scoring step, on one row a person.
source("tests/reference/common.R")
library(clubSandwich)

# The definitions, with the n-by-n hat matrix: the covariance, and each coefficient's df.
by_definition <- function(model, cluster) {
  x <- model.matrix(model)
  bread <- solve(crossprod(x))
  residual_maker <- diag(nrow(x)) - x %*% bread %*% t(x)
  weights <- lapply(split(seq_len(nrow(x)), cluster), function(rows) {
    parts <- eigen(residual_maker[rows, rows, drop = FALSE], symmetric = TRUE)
    roots <- ifelse(parts$values > 1e-9, 1 / sqrt(abs(parts$values)), 0)
    whole <- matrix(0, nrow(x), ncol(x))
    whole[rows, ] <- parts$vectors %*% (roots * t(parts$vectors)) %*% x[rows, , drop = FALSE] %*% bread
    whole
  })
  df <- sapply(seq_len(ncol(x)), function(j) {
    products <- crossprod(residual_maker %*% sapply(weights, function(w) w[, j]))
    sum(diag(products))^2 / sum(products^2)
  })
  list(covariance = tcrossprod(sapply(weights, crossprod, residuals(model))), df = df)
}

describe <- function(case) {
  people <- individuals(case)
  rows <- people$rows
  sampling <- case$options$sampling_weights
  model <- if (is.null(sampling)) fit_individuals(case) else
    fit_glm(people$formula, rows, quasibinomial(), weights = rows[[sampling]] / mean(rows[[sampling]]))
  cluster <- as.character(used_rows(model, rows)[[case$options$cluster]])
  scale <- sqrt(weights(model, "working"))
  x <- model.matrix(model) * scale
  response <- scale * (model$linear.predictors + residuals(model, "working"))
  step <- lm(response ~ 0 + x)
  covariance <- vcovCR(step, cluster, type = "CR2")
  tests <- coef_test(step, covariance)
  limits <- conf_int(step, covariance)
  direct <- by_definition(step, cluster)
  stopifnot(all.equal(direct$covariance, as.matrix(covariance), check.attributes = FALSE),
            all.equal(direct$df, tests$df_Satt))
  unit <- diag(ncol(x))
  htz <- function(hypothesis, fit = step) {
    found <- Wald_test(fit, hypothesis, vcovCR(fit, cluster, type = "CR2"), test = c("chi-sq", "HTZ"))
    data.frame(statistic = found$Fstat[1] * nrow(hypothesis), df = nrow(hypothesis),
               p_value = found$p_val[2])
  }
  columns <- columns_by_variable(model)
  # Type II: what a term adds to the interactions that contain it, as in car::Anova.
  within <- attr(terms(model), "factors") > 0
  assign <- attr(model.matrix(model), "assign")
  term_test <- function(term) {
    containing <- which(colSums(within & within[, term]) == sum(within[, term]))
    both <- unit[assign %in% containing, , drop = FALSE]
    rest <- unit[assign %in% setdiff(containing, term), , drop = FALSE]
    if (!nrow(rest)) return(htz(both))
    own <- unit[assign == term, , drop = FALSE]
    v <- as.matrix(covariance)
    htz(own - own %*% v %*% t(rest) %*% solve(rest %*% v %*% t(rest), rest))
  }
  result <- list(
    covariance = unname(as.matrix(covariance)),
    coefficients = data.frame(estimate = tests$beta, std_error = tests$SE, statistic = tests$tstat,
                              p_value = tests$p_Satt, conf_low = limits$CI_L, conf_high = limits$CI_U,
                              df = tests$df_Satt),
    variable_tests = data.frame(variable = names(columns),
                                stack_rows(columns, function(c) htz(unit[c, , drop = FALSE]))),
    term_tests = stack_rows(seq_len(ncol(within)), term_test),
    null_test = htz(unit[-1, , drop = FALSE]))
  if (case$id == "curve") {
    curved <- Hmisc::rcspline.eval(rows$meals, nk = 4) * scale
    result$linearity <- htz(diag(ncol(x) + 2)[ncol(x) + 1:2, ], lm(response ~ 0 + x + curved))
  }
  if (is.null(sampling)) {
    own <- coef_test(model, vcovCR(model, cluster, type = "CR2"))
    result$glm <- data.frame(std_error = own$SE, df = own$df_Satt)
  }
  result
}

schools <- "sch.wide ~ stype + ell + meals"
cases <- list(
  case("bacteria", "bacteria", "y ~ trt + week", event = "y", cluster = "ID"),
  case("interaction", "bacteria", "y ~ trt * week", event = "y", cluster = "ID"),
  case("four-sites", "trial", "pancreatitis ~ treatment", cluster = "site",
       reference = list(treatment = "placebo")),
  case("grouped", "oesophagus", "cbind(cases, controls) ~ tobacco", cluster = "age_group"),
  case("frequency", "bacteria", "y ~ trt", event = "y", frequency_weights = "week", cluster = "ID"),
  case("uneven", "apiclus1", schools, cluster = "dnum"),
  case("curve", "apiclus1", "sch.wide ~ stype + meals", cluster = "dnum"),
  case("sampling", "apistrat", schools, sampling_weights = "pw", cluster = "dnum"))

write_reference("cr2", cases = each_case(cases, describe), about = list(
  covariance = "vcovCR(type = 'CR2') of lm on the Pearson-scaled working response.",
  coefficients = "coef_test and conf_int, with Satterthwaite's df.",
  variable_tests = "Wald's chi-squared, with the p-value of Wald_test(test = 'HTZ'). So too the other tests.",
  linearity = "The HTZ test of a spline's curved columns, added to that lm.",
  glm = "clubSandwich on the glm itself, which adjusts raw and not Pearson residuals."))
