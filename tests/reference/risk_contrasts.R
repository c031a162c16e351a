source("tests/reference/common.R")

# The package walks round an ellipse. This inverts a test instead: a limit is the value whose curve
# of pairs of risks comes no nearer to the estimated logits than the critical distance.
limit <- function(logits, covariance, scale, unscale, side) {
  z <- qnorm(0.975)
  firsts <- logits[1] + z * sqrt(covariance[1, 1]) * seq(-1.5, 1.5, length.out = 3001)
  distance <- function(value) {
    from <- function(first) {
      later <- unscale(scale(plogis(first)) + value)
      inside <- later > 0 & later < 1
      ifelse(inside, mahalanobis(cbind(first, qlogis(ifelse(inside, later, 0.5))), logits, covariance), 1e9)
    }
    near <- firsts[which.min(from(firsts))] + c(-1, 1) * diff(firsts[1:2])
    optimize(from, near, tol = 1e-12)$objective - z^2
  }
  estimate <- diff(scale(plogis(logits)))
  uniroot(distance, estimate + c(0, 30 * side), tol = 1e-13)$root
}

describe <- function(case) {
  rows <- rows_of(case)
  formula <- formula_of(case)
  x <- model.matrix(formula, rows)
  beta <- if (case$method == "firth") {
    control <- logistf::logistf.control(maxit = 500, lconv = 1e-12, gconv = 1e-10, xconv = 1e-10)
    slopes <- c(0, coef(logistf::logistf(formula, rows, pl = FALSE, control = control))[-1])
    y <- glm(update(formula, ~ 1), binomial, rows)$y
    replace(slopes, 1, uniroot(function(a) sum(plogis(a + x %*% slopes) - y), c(-30, 30), tol = 1e-13)$root)
  } else coef(glm(formula, binomial, rows, epsilon = 1e-14))
  covariance <- solve(crossprod(x, x * dlogis(drop(x %*% beta))))
  logit <- function(beta, people, value) {
    people[[case$variable]][] <- value
    qlogis(mean(plogis(model.matrix(formula, people) %*% beta)))
  }
  compared <- function(people) stack_rows(case$values[-1], function(value) {
    both <- function(beta) c(logit(beta, people, case$values[1]), logit(beta, people, value))
    gradients <- numDeriv::jacobian(both, beta)
    spread <- gradients %*% covariance %*% t(gradients)
    ends <- function(...) sapply(c(-1, 1), function(side) limit(both(beta), spread, ..., side))
    limits <- rbind(ends(identity, identity), exp(ends(log, exp)))
    test <- wald(diff(both(beta)), delta_error(c(-1, 1), spread))
    data.frame(conf_low = limits[, 1], conf_high = limits[, 2], test[c("statistic", "p_value")])
  })
  list(standardised = compared(rows), first_row = compared(rows[1, ]))
}

compare <- function(method, variable, values, ...) {
  c(case(...), list(method = method, variable = variable, values = values))
}
cases <- list(
  compare("ml", "treatment", c("indomethacin", "placebo"), "trial", "trial",
          "pancreatitis ~ treatment + age + risk_score"),
  compare("firth", "site", c("Michigan", "Case Western", "Indiana", "Kentucky"), "empty-level",
          "trial", "pancreatitis ~ site + treatment + age", reference = list(site = "Michigan")),
  compare("firth", "NV", 0:1, "only-events", "endometrial", "HG ~ NV + PI + EH"),
  compare("ml", "smoke", 0:1, "interaction", "birthwt", "low ~ smoke * age + race + log(lwt)"),
  compare("ml", "lwt", c(120, 121, 240), "near-and-far", "birthwt", "low ~ lwt + smoke"))

write_reference("risk_contrasts", cases = each_case(cases, describe), about = list(
  rows = "For each later value of the variable against the first: the difference, then the ratio.",
  standardised = "For risks averaged over all rows.",
  first_row = "For the first row's other values."))
