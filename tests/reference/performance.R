source("tests/reference/common.R")

thresholds <- c(0.1, 0.2, 0.3, 0.5)

auc <- function(y, p) {
  curve <- pROC::roc(y, p, levels = 0:1, direction = "<")
  limits <- pROC::ci.auc(curve, method = "delong")
  list(estimate = limits[2], std_error = sqrt(pROC::var(curve, method = "delong")),
       conf_low = limits[1], conf_high = limits[3])
}

classification <- function(y, p, w = rep(1, length(y))) {
  stack_rows(thresholds, function(threshold) {
    positive <- p >= threshold
    share <- function(rows) sum(w[rows]) / sum(w)
    odds <- threshold / (1 - threshold)
    data.frame(
      threshold,
      sensitivity = share(positive & y) / share(y == 1),
      specificity = share(!positive & !y) / share(y == 0),
      ppv = share(positive & y) / share(positive), npv = share(!positive & !y) / share(!positive),
      net_benefit = share(positive & y) - share(positive & !y) * odds,
      net_benefit_all = share(y == 1) - share(y == 0) * odds)
  })
}

measures <- function(y, p) {
  list(n = length(y), n_events = sum(y), auc = auc(y, p), brier = mean((y - p)^2),
       tjur_r2 = mean(p[y == 1]) - mean(p[y == 0]), thresholds = classification(y, p))
}

cox_snell <- function(model) 1 - exp((deviance(model) - model$null.deviance) / nobs(model))

as_lrm <- function(model) {
  x <- model.matrix(model)[, -1, drop = FALSE]
  colnames(x) <- seq_len(ncol(x))
  y <- model$y
  rms::lrm(y ~ x, x = TRUE, y = TRUE, eps = 1e-10, maxit = 50)
}

hosmer_lemeshow <- function(y, p) {
  group <- droplevels(cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE))
  sums <- data.frame(rowsum(cbind(n = 1, observed = y, expected = p), group), row.names = NULL)
  statistic <- with(sums, sum((observed - expected)^2 / (expected * (1 - expected / n))))
  c(chi_squared(statistic, nrow(sums) - 2), list(groups = sums))
}

linearity <- function(model, rows, variable) {
  basis <- Hmisc::rcspline.eval(rows[[variable]], nk = 4)
  data <- list(y = model$y, x = model.matrix(model), basis = basis)
  table <- anova(fit_glm(y ~ 0 + x, data), fit_glm(y ~ 0 + x + basis, data), test = "Rao")
  c(variable = variable, chi_squared(table$Rao[2], table$Df[2]),
    list(knots = unname(attr(basis, "knots"))))
}

riley <- function(model) {
  parameters <- model$rank - 1
  sizes <- function(r2) {
    capture.output(result <- pmsampsize::pmsampsize(
      "b", csrsquared = r2, parameters = parameters, prevalence = mean(model$y)))
    list(cox_snell_r2 = r2, criteria = unname(result$results_table[1:3, 1]))
  }
  shrinkage <- 1 - parameters / (model$null.deviance - deviance(model))
  list(parameters = parameters, prevalence = mean(model$y), apparent = sizes(cox_snell(model)),
       adjusted = sizes(shrinkage * cox_snell(model)))
}

apparent <- function(case) {
  people <- individuals(case)
  model <- fit_individuals(case)
  rows <- used_rows(model, people$rows)
  y <- unname(model$y)
  p <- unname(fitted(model))
  labels <- labels(terms(model))
  linear <- Filter(function(v) is.numeric(rows[[v]]) && length(unique(rows[[v]])) > 9, labels)
  result <- c(measures(y, p), list(
    nagelkerke_r2 = as_lrm(model)$stats[["R2"]], cox_snell_r2 = cox_snell(model),
    hosmer_lemeshow = hosmer_lemeshow(y, p), riley = riley(model),
    linearity = lapply(linear, function(v) linearity(model, rows, v))))
  if (length(labels) > 1) {
    vif <- cbind(suppressMessages(car::vif(model)))
    result$vif <- data.frame(term = labels, gvif = unname(vif[, 1]),
                             df = tabulate(attr(model.matrix(model), "assign")))
  }
  if (!is_grouped(case)) {
    cook <- cooks.distance(model)
    top <- order(-signif(cook, 10))[1:10]
    result$influence <- data.frame(row = as.integer(names(cook))[top], cooks_distance = unname(cook[top]),
                                   leverage = unname(hatvalues(model)[top]))
  }
  result
}

external <- function(case) {
  model <- fit_case(case)
  new <- read_data(case$new_data)
  logit <- link(encoder(model, rows_of(case))(new), coef(model))
  data <- data.frame(y = as.numeric(new$diabetes == "yes"), logit)
  p <- plogis(logit)
  coefficient <- function(formula, j) {
    fit <- fit_glm(formula, data)
    as.list(wald(coef(fit)[[j]], sqrt(vcov(fit)[j, j]))[-(3:4)])
  }
  curve <- fit_glm(y ~ rcs(logit, 3), data)
  risk <- c(0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
  x <- encoder(curve, data)(data.frame(logit = qlogis(risk)))
  band <- wald(link(x, coef(curve)), delta_error(x, vcov(curve)))
  null <- sum(dbinom(data$y, 1, mean(data$y), log = TRUE))
  gain <- sum(dbinom(data$y, 1, p, log = TRUE)) - null
  c(measures(data$y, p), list(
    nagelkerke_r2 = expm1(-2 * gain / length(p)) / expm1(2 * null / length(p)),
    calibration_slope = coefficient(y ~ logit, 2),
    calibration_in_the_large = coefficient(y ~ offset(logit), 1),
    observed_expected = sum(data$y) / sum(p),
    calibration_knots = unname(attr(rcs(logit, 3), "parms")),
    calibration_curve = data.frame(risk, lapply(band[c("estimate", "conf_low", "conf_high")], plogis)),
    val_prob = as.list(rms::val.prob(p, data$y, pl = FALSE))))
}

bootstrap <- function(case) {
  set.seed(1)
  table <- rms::validate(as_lrm(fit_case(case)), B = 2000)[c("Dxy", "R2", "Intercept", "Slope", "B"), ]
  list(validate = data.frame(
    measure = c("dxy", "nagelkerke_r2", "calibration_intercept", "calibration_slope", "brier"),
    apparent = table[, "index.orig"], optimism = table[, "optimism"],
    corrected = table[, "index.corrected"], resamples = table[, "n"], row.names = NULL))
}

# Yang and Dalton's standardised difference between two groups, signed where it has a sign.
standardised_difference <- function(x, group) {
  parts <- split(x, group)
  if (is.numeric(x)) return(diff(sapply(parts, mean))[[1]] / sqrt(mean(sapply(parts, var))))
  p <- lapply(parts, function(part) c(prop.table(table(part)))[-1])
  spread <- Reduce(`+`, lapply(p, function(q) diag(q, length(q)) - outer(q, q))) / 2
  gap <- unname(p[[2]] - p[[1]])
  if (length(gap) == 1) gap / sqrt(spread[1]) else sqrt(sum(gap * solve(spread, gap)))
}

baseline <- function(rows, by, variables) {
  group <- rows[[by]]
  list(by = by, groups = levels(group), n = c(unname(table(group))), variables = lapply(variables, function(v) {
    x <- rows[[v]]
    summary <- if (is.factor(x)) {
      list(levels = levels(x), counts = unname(unclass(table(group, x))))
    } else {
      list(mean = unname(c(tapply(x, group, mean))), sd = unname(c(tapply(x, group, sd))),
           quartiles = unname(do.call(rbind, tapply(x, group, quantile, 1:3 / 4))))
    }
    c(variable = v, summary, standardised_difference = standardised_difference(x, group))
  }))
}

tables <- function(case) {
  variables <- all.vars(formula_of(case))
  outcome <- variables[1]
  predictors <- variables[-1]
  rows <- rows_of(case)
  rows <- rows[complete.cases(rows[variables]), ]
  ratios <- function(variables) {
    model <- fit_glm(reformulate(variables, outcome), rows)
    table <- function(type) {
      suppressMessages(finalfit::fit2df(model, condense = FALSE, confint_type = type))
    }
    profile <- table("profile")
    plain <- table("default")
    data.frame(term = plain[[1]], estimate = plain$OR, wald_conf_low = plain$L95,
               wald_conf_high = plain$U95, wald_p_value = plain$p,
               conf_low = profile$L95, conf_high = profile$U95)
  }
  printed <- suppressMessages(finalfit::finalfit(rows, outcome, predictors))
  names(printed) <- c("variable", "level", "non_events", "events", "crude", "adjusted")
  rownames(printed) <- NULL
  list(crude = stack_rows(predictors, ratios), adjusted = ratios(predictors),
       finalfit = as.data.frame(printed),
       baseline = list(baseline(rows, outcome, predictors),
                       baseline(rows, predictors[1], c(predictors[-1], intersect("site", names(rows))))))
}

case_control <- function(case) {
  people <- individuals(case)
  model <- fit_individuals(case)
  y <- unname(model$y)
  prevalence <- case$options$prevalence
  beta <- coef(model)
  beta[1] <- beta[1] + qlogis(prevalence) - qlogis(mean(y))
  w <- ifelse(y == 1, prevalence / mean(y), (1 - prevalence) / (1 - mean(y)))
  encode <- encoder(model, people$rows)
  p <- plogis(link(encode(people$rows), beta))
  risks <- stack_rows(levels(people$rows$alcohol), function(level) {
    x <- encode(replace(people$rows, "alcohol", level))
    data.frame(variable = "alcohol", level, estimate = weighted.mean(plogis(link(x, beta)), w))
  })
  risks$risk_difference <- risks$estimate - risks$estimate[1]
  risks$risk_ratio <- risks$estimate / risks$estimate[1]
  list(sample_intercept = coef(model)[[1]],
       coefficients = data.frame(term = names(beta), estimate = unname(beta),
                                 std_error = unname(sqrt(diag(vcov(model))))),
       mean_risk = weighted.mean(p, w), risks = risks, brier = weighted.mean((y - p)^2, w),
       auc = auc(y, p), thresholds = classification(y, p, w))
}

pima <- case("pima", "pima_train", "diabetes ~ glucose + bmi + pedigree + age")
pima_splines <- case("pima-splines", "pima_train", "diabetes ~ glucose + rcs(age, 3) + bmi + log(pedigree)")
birthwt <- case("birthwt", "birthwt", "low ~ age + lwt + race + smoke")
titanic <- case("missing-values", "titanic", "survived ~ sex + passengerClass + age")
trial <- case("trial", "trial", paste("pancreatitis ~ treatment + age + sex + risk_score +",
                                      "previous_pancreatitis + trainee"),
              reference = list(treatment = "placebo"))
cancer <- "cbind(cases, controls) ~ age_group + alcohol + tobacco"

write_reference("performance",
  cases = each_case(list(
    pima, pima_splines, birthwt, titanic, trial,
    case("ties", "birthwt", "low ~ race + smoke"), case("grouped", "oesophagus", cancer)), apparent),
  external = each_case(lapply(list(pima, pima_splines), c, new_data = path_of("pima_test")), external),
  bootstrap = each_case(list(pima, birthwt), bootstrap),
  tables = each_case(list(trial, titanic), tables),
  case_control = each_case(list(
    case("oesophagus", "oesophagus", cancer, case_control = TRUE, prevalence = 0.02)), case_control),
  about = list(
    cases = "Apparent performance and checks, on one row a person.",
    auc = "pROC, with DeLong's error and symmetric 95% limits.",
    thresholds = "Positive when risk >= threshold; null where nobody is positive or negative.",
    hosmer_lemeshow = "Right-closed groups between distinct deciles; df is non-empty groups - 2.",
    linearity = "Rao's score test of adding the nonlinear columns of rcs(x, 4), on the rows used.",
    riley = paste("pmsampsize's three criteria. adjusted multiplies the apparent Cox-Snell R2 by",
                  "1 - parameters / likelihood-ratio chi-squared."),
    influence = "The ten largest Cook's distances; row counts the file's data rows from 1.",
    external = paste("On new_data, with Wald limits. nagelkerke_r2 is of the risks as predicted.",
                     "val_prob's Intercept is fitted with the slope, and its C is approximate."),
    bootstrap = "rms::validate; its intercept is fitted with the slope. AUC is (dxy + 1) / 2.",
    tables = paste("finalfit's odds ratios on complete rows, per unit or level. conf_low and conf_high",
                   "are confint's interpolated profile limits, so not exact."),
    baseline = "Arrays run over groups. A signed difference is the second group less the first.",
    case_control = paste("Intercept shifted by logit(prevalence) - logit(sample rate), and cases and",
                         "controls reweighted to the prevalence. std_error is glm's, unadjusted.")))
