source("tests/reference/common.R")
suppressPackageStartupMessages(library(rms))

against <- function(straight, variable, ...) c(case(...), straight = straight, variable = variable)

describe <- function(case) {
  rows <- na.omit(rows_of(case)[all.vars(formula_of(case))])
  curved <- fit_glm(formula_of(case), rows)
  straight <- fit_glm(as.formula(case$straight), rows)
  list(test = chi_squared(deviance(straight) - deviance(curved), curved$rank - straight$rank))
}

cases <- list(
  against("death ~ sbp + age + sex", "sbp", "rcs", "nhefs", "death ~ rcs(sbp, 4) + age + sex"),
  against("low ~ lwt + smoke", "lwt", "square", "birthwt", "low ~ lwt + I(lwt^2) + smoke"),
  against("low ~ age", "age", "poly", "birthwt", "low ~ poly(age, 3)"),
  against("low ~ lwt * race", "lwt", "by-group", "birthwt", "low ~ splines::ns(lwt, 2) * race"),
  against("death ~ age", "age", "broken-stick", "nhefs", "death ~ age + pmax(age - 60, 0)"))

write_reference("nonlinearity", cases = each_case(cases, describe), about = list(
  test = "The likelihood-ratio test of the formula against the one in `straight`."))
