source("tests/reference/common.R")

fit_statistics <- function(model) {
  list(n = nobs(model), log_likelihood = c(logLik(model)), deviance = deviance(model),
       null_deviance = model$null.deviance, aic = AIC(model), bic = BIC(model),
       null_test = as.list(chi_squared(model$null.deviance - deviance(model),
                                       model$df.null - model$df.residual)))
}

anova_table <- function(model, test) {
  table <- suppressMessages(car::Anova(model, type = 2, test.statistic = test, singular.ok = TRUE))
  data.frame(term = rownames(table), chi_squared(table[[grep("Chisq$", names(table))]], table$Df))
}

variable_tests <- function(model) {
  columns <- columns_by_variable(model)
  stack_rows(names(columns), function(variable) {
    rest <- glm.fit(model.matrix(model)[, !columns[[variable]], drop = FALSE], model$y,
                    model$prior.weights, offset = model$offset, family = binomial(),
                    control = glm.control(1e-10, 100))
    data.frame(variable, chi_squared(rest$deviance - deviance(model), model$rank - rest$rank))
  })
}

# Profile `a` against `b`, which differ in `...`, each given as c(a, b), at `given`.
versus <- function(given, ...) {
  lapply(c(a = 1, b = 2), function(side) c(lapply(list(...), `[[`, side), given))
}
with_contrasts <- function(case, ...) c(case, list(profiles = list(...)))

describe <- function(case) {
  model <- fit_case(case)
  beta <- coef(model, complete = FALSE)
  units <- diag(length(beta))
  encode <- encoder(model, rows_of(case))
  result <- list(
    aliased = I(names(which(is.na(coef(model))))),
    wald = wald_table(beta, vcov(model, complete = FALSE)),
    likelihood = data.frame(
      term = names(beta), stack_rows(seq_along(beta), function(j) likelihood(model, units[j, ]))),
    term_tests_likelihood = anova_table(model, "LR"),
    variable_tests = variable_tests(model), fit = fit_statistics(fit_individuals(case)))
  if (!anyNA(coef(model))) result$term_tests_wald <- anova_table(model, "Wald")
  if (is_grouped(case)) result$grouped_fit <- fit_statistics(model)
  if (length(case$profiles)) result$contrasts <- stack_rows(case$profiles, function(pair) {
    likelihood(model, drop(encode(data.frame(pair$a)) - encode(data.frame(pair$b))))
  })
  result
}

cases <- list(
  with_contrasts(
    case("plain", "birthwt", "low ~ age + lwt + race + smoke"),
    versus(list(age = 25, lwt = 120, smoke = 0), race = c("white", "other")),
    versus(list(race = "white"), age = c(20, 30), lwt = c(100, 140), smoke = c(1, 0))),
  case("trial", "trial", "pancreatitis ~ treatment + I(age-50) + sex + risk_score",
       reference = list(treatment = "placebo")),
  with_contrasts(
    case("interaction", "birthwt", "low ~ smoke * age + race"),
    versus(list(age = 19, race = "white"), smoke = 1:0),
    versus(list(age = 26, race = "white"), smoke = 1:0),
    versus(list(smoke = 1, race = "white"), age = c(30, 20))),
  with_contrasts(
    case("factor-interaction", "titanic", "survived ~ sex * passengerClass + age"),
    versus(list(passengerClass = "3rd", age = 30), sex = c("male", "female"))),
  with_contrasts(
    case("spline", "pima_train", "diabetes ~ rcs(age, 4) + ns(bmi, 3) + glucose"),
    versus(list(bmi = 32, glucose = 120), age = c(39.25, 23)),
    versus(list(age = 28, glucose = 120), bmi = c(36.5, 27.575))),
  with_contrasts(
    case("spline-interaction", "mroz", "lfp ~ wc * ns(age, 2) + k5"),
    versus(list(age = 43, k5 = 0), wc = c("yes", "no")),
    versus(list(wc = "yes", k5 = 0), age = c(49, 36))),
  with_contrasts(
    case("quadratic", "birthwt", "low ~ lwt + I(lwt^2)"), versus(list(), lwt = c(140, 110))),
  case("offset", "birthwt", "low ~ smoke + race + offset(-lwt/100)"),
  case("no-intercept", "birthwt", "low ~ 0 + race + smoke"),
  with_contrasts(
    case("grouped", "oesophagus", "cbind(cases, controls) ~ age_group + alcohol + tobacco"),
    versus(list(age_group = "55-64"), alcohol = c("120+", "0-39"), tobacco = c("30+", "0-9"))),
  case("frequency-weights", "birthwt", "low ~ lwt + smoke", frequency_weights = "ftv"),
  case("aliased", "birthwt", "low ~ age + lwt + I(age + lwt) + smoke"),
  with_contrasts(
    case("empty-cell",
         data.frame(arm = c("a", "b", "a", "b", "a"), dose = c("d1", "d1", "d2", "d2", "d3"),
                    events = c(4, 9, 7, 15, 11), others = c(16, 12, 13, 6, 8)),
         "cbind(events, others) ~ arm * dose"),
    versus(list(dose = "d2"), arm = c("b", "a"))),
  case("tiny", two_arms(5, 9), "y ~ treated"))

nested <- function(id, data, formula, smaller) c(case(id, data, formula), smaller = smaller)
compare <- function(case) {
  table <- anova(fit_glm(as.formula(case$smaller), rows_of(case)), fit_case(case), test = "LRT")
  as.list(chi_squared(table$Deviance[2], table$Df[2]))
}

write_reference("inference", cases = each_case(cases, describe), nested = each_case(list(
  nested("added", "birthwt", "low ~ age + lwt + race + smoke", "low ~ smoke"),
  nested("interaction", "birthwt", "low ~ race * smoke", "low ~ race + smoke"),
  nested("spline", "pima_train", "diabetes ~ glucose + ns(age, 3)", "diabetes ~ glucose + age"),
  nested("grouped", "oesophagus", "cbind(cases, controls) ~ age_group + alcohol",
         "cbind(cases, controls) ~ age_group")), compare), about = list(
  wald = "summary.glm for the estimable coefficients, with 95% limits; statistic is z.",
  likelihood = "Exact profile limits at 95% and 90%; statistic is the likelihood-ratio chi-squared.",
  contrasts = "As likelihood, for the log odds ratio of a against b, one for each of profiles.",
  term_tests_likelihood = "car::Anova type II; null where a term has no degrees of freedom.",
  term_tests_wald = "car::Anova type II with test.statistic = 'Wald'; absent if aliased.",
  variable_tests = "Likelihood-ratio test of dropping the columns of every term using a variable.",
  fit = "From one row a person. grouped_fit is what glm gives for the grouped rows.",
  nested = "anova's likelihood-ratio test of formula against smaller."))
