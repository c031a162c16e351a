source("tests/reference/common.R")
library(logistf)

control <- logistf.control(maxit = 5000, lconv = 1e-11, gconv = 1e-10, xconv = 1e-11)
profile_control <- logistpl.control(maxit = 5000, lconv = 1e-11, xconv = 1e-11)

information <- function(x, beta, extra = 0) {
  p <- plogis(drop(x %*% beta))
  crossprod(x, x * p * (1 - p) * (1 + extra))
}

penalised <- function(x, y, beta) {
  sum(plogis((2 * y - 1) * drop(x %*% beta), log.p = TRUE)) +
    c(determinant(information(x, beta))$modulus) / 2
}

# Twice the fall in penalised log-likelihood with the columns `held` at `value`, found by a
# general optimiser, to check logistf.
restricted_statistic <- function(x, y, beta, held, value) {
  at <- function(free) replace(replace(beta, held, value), -held, free)
  covariance <- solve(information(x, beta))
  shift <- covariance[-held, held, drop = FALSE] %*% solve(covariance[held, held], value - beta[held])
  best <- optim(beta[-held] + drop(shift), function(free) penalised(x, y, at(free)), method = "BFGS",
                control = list(fnscale = -1, reltol = 1e-15, maxit = 1000,
                               ndeps = rep(1e-5, ncol(x) - length(held)),
                               parscale = sqrt(diag(covariance))[-held]))
  2 * (penalised(x, y, beta) - best$value)
}

describe <- function(case) {
  people <- individuals(case)
  outcome <- all.vars(people$formula)[1]
  # logistftest reads a factor outcome as 1 and 2, and silently gives nonsense.
  people$rows[[outcome]] <- as.numeric(factor(people$rows[[outcome]])) - 1
  run <- function(...) {
    do.call("logistf", list(people$formula, people$rows, control = control,
                            plcontrol = profile_control, ...))
  }
  model <- run()
  narrow <- run(alpha = 0.1)
  corrected <- flic(model)
  beta <- coef(model)
  x <- model.matrix(people$formula, people$rows)
  y <- model$y
  stopifnot(isTRUE(all.equal(c(model$var), c(solve(information(x, beta, model$hat.diag))), 1e-7)),
            abs(model$loglik[["full"]] - penalised(x, y, beta)) < 1e-8,
            abs(sum(corrected$predict) - sum(y)) < 1e-6)
  for (j in seq_along(beta)) for (bound in c(model$ci.lower[j], model$ci.upper[j])) {
    gap <- restricted_statistic(x, y, beta, j, bound) - qchisq(0.95, 1)
    if (abs(gap) > 1e-6) stop("logistf's limit for ", names(beta)[j], " is off by ", gap)
  }
  test <- function(held) {
    loglik <- logistftest(model, test = held)$loglik
    statistic <- 2 * (loglik[["full"]] - loglik[["null"]])
    stopifnot(abs(statistic - restricted_statistic(x, y, beta, held, 0)) < 1e-6)
    chi_squared(statistic, length(held))
  }
  columns <- lapply(seq_along(labels(terms(people$formula))), function(t) which(attr(x, "assign") == t))
  tests <- stack_rows(seq_along(beta), test)
  stopifnot(max(abs(tests$p_value - model$prob)) < 1e-7)

  flic_beta <- coef(corrected)
  flic_covariance <- solve(information(x, flic_beta))
  distinct <- which(!duplicated(x))
  shown <- distinct[unique(round(seq(1, length(distinct), length.out = 4)))]
  list(
    n = length(y), n_events = sum(y), penalised_log_likelihood = model$loglik[["full"]],
    null_test = as.list(chi_squared(-2 * diff(unname(model$loglik)), model$df)),
    coefficients = data.frame(
      term = names(beta), estimate = beta, std_error = sqrt(diag(model$var)),
      std_error_information = sqrt(diag(solve(information(x, beta)))),
      std_error_flic = sqrt(diag(flic_covariance)), tests[-2],
      conf_low = model$ci.lower, conf_high = model$ci.upper,
      conf_low_90 = narrow$ci.lower, conf_high_90 = narrow$ci.upper, row.names = NULL),
    term_tests = data.frame(term = labels(terms(people$formula)), stack_rows(columns, test)),
    flic_intercept = list(estimate = flic_beta[[1]], std_error = sqrt(flic_covariance[1, 1]),
                          conf_low = corrected$ci.lower[[1]], conf_high = corrected$ci.upper[[1]]),
    new_rows = records(people$rows[shown, all.vars(people$formula)[-1], drop = FALSE]),
    predictions = data.frame(
      log_odds = drop(x[shown, ] %*% flic_beta), probability = corrected$predict[shown],
      std_error = delta_error(x[shown, ], model$var),
      std_error_flic = delta_error(x[shown, ], flic_covariance),
      firth_probability = model$predict[shown], row.names = NULL))
}

separated <- function(kind, ...) c(case(...), separation = kind)
cases <- list(
  separated("quasi-complete", "trial-site", "trial", "pancreatitis ~ treatment + site + risk_score",
            reference = list(treatment = "placebo")),
  separated("quasi-complete", "trial-site-michigan", "trial", "pancreatitis ~ treatment + site",
            reference = list(treatment = "placebo", site = "Michigan")),
  separated("quasi-complete", "tiny", two_arms(5, 0), "y ~ treated"),
  separated("quasi-complete", "tiny-grouped",
            data.frame(treated = 0:1, events = c(5, 0), others = c(5, 10)),
            "cbind(events, others) ~ treated"),
  separated("complete", "continuous", data.frame(x = 1:10, y = rep(0:1, c(6, 4))), "y ~ x"),
  separated("quasi-complete", "endometrial", "endometrial", "HG ~ NV + PI + EH"),
  separated("quasi-complete", "sex2", "sex2", "case ~ age + oc + vic + vicl + vis + dia"),
  separated("none", "birthwt", "birthwt", "low ~ age + lwt + race + smoke", method = "firth"))

write_reference("firth", cases = each_case(cases, describe), about = list(
  coefficients = "logistf's, with Firth's own intercept; statistic is the penalised chi-squared.",
  std_error = "From logistf's var, the inverse of X'W(1 + h)X at Firth's estimate.",
  std_error_information = "From the inverse of X'WX at Firth's estimate.",
  std_error_flic = "From the inverse of X'WX at the corrected intercept.",
  term_tests = "logistftest of a term's columns, under the full model's penalty.",
  flic_intercept = "flic's intercept; its limits are 1.96 (not qnorm) standard errors away.",
  predictions = "With the corrected intercept, except firth_probability."))
