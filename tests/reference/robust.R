source("tests/reference/sandwich.R")

joint_test <- function(fit, columns) {
  hypothesis <- diag(length(columns))[columns, , drop = FALSE]
  table <- car::linearHypothesis(fit$model, hypothesis, vcov. = fit$covariance, test = "Chisq")
  test <- chi_squared(table$Chisq[2], sum(columns))
  cbind(test, f_p_value = pf(test$statistic / test$df, test$df, fit$df, lower.tail = FALSE))
}

describe <- function(case) {
  fit <- fit_with_covariance(case)
  model <- fit$model
  columns <- columns_by_variable(model)
  table <- car::Anova(model, type = 2, test.statistic = if (inherits(model, "svyglm")) "Chisq" else "Wald",
                      vcov. = fit$covariance)
  result <- list(
    n = nrow(fit$used), clusters = fit$clusters, df = fit$df,
    coefficients = wald_table(coef(model), fit$covariance, fit$df),
    covariance = unname(fit$covariance),
    term_tests = data.frame(term = rownames(table), chi_squared(table$Chisq, table$Df)),
    variable_tests = data.frame(variable = names(columns),
                                stack_rows(columns, function(c) joint_test(fit, c))))
  if (inherits(model, "svyglm")) {
    result$svyglm <- list(design_df = survey::degf(model$survey.design), df = model$df.residual,
                          p_value = unname(coef(summary(model))[, 4]))
  } else {
    result$model_std_error <- unname(sqrt(diag(vcov(model))))
  }
  result
}

grouped <- "cbind(cases, controls) ~ alcohol + tobacco"
schools <- "sch.wide ~ stype + ell + meals + mobility"
cases <- list(
  case("individuals", "birthwt", "low ~ age + lwt + race + smoke", inference = "robust"),
  case("missing-values", "titanic", "survived ~ sex * passengerClass + age", inference = "robust"),
  case("bacteria", "bacteria", "y ~ trt + week", event = "y", cluster = "ID"),
  case("bacteria-interaction", "bacteria", "y ~ trt * week", event = "y", cluster = "ID"),
  case("four-sites", "trial", "pancreatitis ~ treatment + risk_score", cluster = "site",
       reference = list(treatment = "placebo")),
  case("grouped", "oesophagus", grouped, inference = "robust"),
  case("grouped-clusters", "oesophagus", grouped, cluster = "age_group"),
  case("frequency", "birthwt", "low ~ lwt + race", frequency_weights = "ftv", inference = "robust"),
  case("frequency-spline", "birthwt", "low ~ ns(lwt, 2) + scale(age)", frequency_weights = "ftv",
       inference = "robust"),
  case("frequency-clusters", "bacteria", "y ~ trt", event = "y", frequency_weights = "week",
       cluster = "ID"),
  case("sampling", "apistrat", schools, sampling_weights = "pw"),
  case("sampling-clusters", "apistrat", schools, sampling_weights = "pw", cluster = "dnum"),
  case("sampling-few-clusters", "apiclus1", schools, sampling_weights = "pw", cluster = "dnum"))

write_reference("robust", cases = each_case(cases, describe), about = list(
  covariance = "vcovCL (HC0, G/(G-1)) on one row a person; svyglm's, without strata, if weighted.",
  df = "G - 1 with cluster, else null for the normal distribution. coefficients use it.",
  term_tests = "car::Anova type II Wald chi-squared tests with that covariance.",
  variable_tests = paste("car::linearHypothesis on every term using a variable;",
                         "f_p_value refers statistic/df to F with the case's df."),
  svyglm = "Its own residual df (design_df + 1 - coefficients) and the p-values from it.",
  model_std_error = "glm's usual errors, for comparison."))
