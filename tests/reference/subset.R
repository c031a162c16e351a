source("tests/reference/common.R")
suppressPackageStartupMessages({ library(rms); library(splines) })

among <- function(criteria, ...) c(case(...), list(criteria = as.list(criteria)))

describe <- function(case) {
  rows <- rows_of(case)
  not_met <- not_known <- c()
  for (criterion in case$criteria) {
    truth <- eval(parse(text = criterion), rows)
    not_met <- c(not_met, sum(!truth, na.rm = TRUE))
    not_known <- c(not_known, sum(is.na(truth)))
    rows <- droplevels(rows[which(truth), ])
  }
  fit <- fit_glm(formula_of(case), rows)
  list(n = nobs(fit), not_met = I(not_met), not_known = I(not_known),
       estimate = unname(coef(fit)), std_error = unname(sqrt(diag(vcov(fit)))))
}

cases <- list(
  among(c("age >= 40", "sbp < 160"), "splines", "nhefs", "death ~ rcs(age, 4) + ns(sbp, 3) + sex"),
  among(c("sbp > 110", "age > median(age)"), "learned", "nhefs", "death ~ scale(age) + sex"),
  among('race != "black"', "level", "birthwt", "low ~ factor(race) + poly(lwt, 2)"))

write_reference("subset", cases = each_case(cases, describe), about = list(
  estimate = "glm's coefficients on the rows that meet each of `criteria` in turn.",
  not_met = "The rows for which each criterion is false; in `not_known` it is NA."))
