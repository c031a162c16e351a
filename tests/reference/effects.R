source("tests/reference/sandwich.R")
options(marginaleffects_numDeriv = list(method = "Richardson"))

at <- function(rows, variable, value) replace(rows, variable, list(value))

# Each effect is an estimate with its exact gradient in the coefficients.
standardised_risk <- function(fit, x) {
  p <- plogis(link(x, coef(fit$model)))
  w <- fit$weights / sum(fit$weights)
  list(estimate = sum(w * p), gradient = colSums(x * w * p * (1 - p)))
}

average_slope <- function(fit, encode, variable) {
  values <- fit$used[[variable]]
  step <- 1e-5 * sd(values)
  x <- encode(fit$used)
  dx <- (encode(at(fit$used, variable, values + step)) -
           encode(at(fit$used, variable, values - step))) / (2 * step)
  p <- plogis(link(x, coef(fit$model)))
  slope <- drop(dx %*% coef(fit$model))
  w <- p * (1 - p) * fit$weights / sum(fit$weights)
  list(estimate = sum(w * slope), gradient = colSums(w * (dx + x * (1 - 2 * p) * slope)))
}

# The effect's row, with marginaleffects' answer beside it as a check.
effect_row <- function(fit, effect, peer, tolerance = 1e-7) {
  row <- wald(effect$estimate, delta_error(effect$gradient, fit$covariance), fit$df)
  gap <- abs(c(peer$estimate - row$estimate, peer$std.error - row$std_error))
  if (length(gap) != 2 || max(gap) > tolerance) stop("marginaleffects differs by ", toString(gap))
  cbind(row, marginaleffects_estimate = peer$estimate, marginaleffects_std_error = peer$std.error)
}

describe <- function(case) {
  fit <- fit_with_covariance(case)
  encode <- encoder(fit$model, fit$rows)
  rows <- cbind(fit$used, .weight = fit$weights)
  peer <- function(f, rows, ...) f(fit$model, newdata = rows, vcov = fit$covariance, ...)
  # marginaleffects' predictions, averaged and combined by `contrast`.
  peer_risks <- function(variable, values, contrast) {
    stacked <- stack_rows(values, function(value) at(rows, variable, rep(value, nrow(rows))))
    peer(marginaleffects::predictions, stacked, type = "response",
         hypothesis = c(outer(fit$weights / sum(fit$weights), contrast)))
  }
  variables <- names(columns_by_variable(fit$model))
  categorical <- Filter(function(v) is.factor(rows[[v]]) || all(rows[[v]] %in% 0:1), variables)
  risks <- differences <- ratios <- NULL
  for (variable in categorical) {
    values <- sort(unique(rows[[variable]]))
    risk <- lapply(values, function(value) standardised_risk(fit, encode(at(rows, variable, value))))
    for (i in seq_along(values)) {
      label <- data.frame(variable, level = as.character(values[i]))
      a <- risk[[i]]
      b <- risk[[1]]
      row <- effect_row(fit, a, peer_risks(variable, values[i], 1))
      logit <- wald(qlogis(row$estimate), row$std_error / dlogis(qlogis(row$estimate)), fit$df)
      risks <- rbind(risks, cbind(label, row[-(3:4)], logit_conf_low = plogis(logit$conf_low),
                                  logit_conf_high = plogis(logit$conf_high)))
      if (i == 1) next
      label$reference <- as.character(values[1])
      pair <- values[c(i, 1)]
      differences <- rbind(differences, cbind(
        label, effect_row(fit, Map(`-`, a, b), peer_risks(variable, pair, c(1, -1)))))

      log_ratio <- list(estimate = log(a$estimate / b$estimate),
                        gradient = a$gradient / a$estimate - b$gradient / b$estimate)
      row <- effect_row(fit, log_ratio, peer(
        marginaleffects::comparisons, rows, type = "response",
        variables = setNames(list(as.vector(rev(pair))), variable),
        transform_pre = function(hi, lo) log(sum(fit$weights * hi) / sum(fit$weights * lo))))
      scaled <- c("estimate", "conf_low", "conf_high", "marginaleffects_estimate")
      row[scaled] <- exp(row[scaled])
      ratios <- rbind(ratios, cbind(label, row))
    }
  }
  slopes <- stack_rows(setdiff(variables, categorical), function(variable) {
    cbind(variable, effect_row(fit, average_slope(fit, encode, variable), peer(
      marginaleffects::avg_slopes, rows, type = "response", variables = variable, wts = ".weight",
      eps = 1e-5 * sd(rows[[variable]])), tolerance = 1e-6))
  })
  tables <- list(risks = risks, risk_differences = differences, risk_ratios = ratios, slopes = slopes)
  c(list(df = fit$df), Filter(Negate(is.null), tables))
}

placebo <- list(treatment = "placebo")
cases <- list(
  case("trial", "trial", "pancreatitis ~ treatment + I(age-50) + sex + risk_score",
       reference = placebo),
  case("interaction", "birthwt", "low ~ smoke * age + race + log(lwt)"),
  case("quadratic", "birthwt", "low ~ lwt + I(lwt^2) + smoke"),
  case("spline-interaction", "mroz", "lfp ~ wc * ns(age, 3) + rcs(inc, c(8, 17, 33))"),
  case("offset", "birthwt", "low ~ smoke + age + offset(-lwt/100)"),
  case("missing-values", "titanic", "survived ~ sex * passengerClass + age"),
  case("grouped", "oesophagus", "cbind(cases, controls) ~ alcohol + tobacco"),
  case("frequency", "birthwt", "low ~ lwt + smoke", frequency_weights = "ftv"),
  case("robust", "birthwt", "low ~ smoke * age + race", inference = "robust"),
  case("clusters", "bacteria", "y ~ trt * week", event = "y", cluster = "ID"),
  case("sampling", "apistrat", "sch.wide ~ stype * meals + ell", sampling_weights = "pw"),
  case("sampling-clusters", "apistrat", "sch.wide ~ stype + meals", sampling_weights = "pw",
       cluster = "dnum"))

write_reference("effects", cases = each_case(cases, describe), about = list(
  method = "Means over the people used, weighted by any sampling weights; delta-method errors.",
  df = "G - 1 with cluster, else null for the normal distribution. Limits are at 95%.",
  risks = "Everyone set to one level. logit_conf_* are limits made on the logit scale.",
  risk_ratios = "std_error and statistic are those of the log ratio.",
  slopes = "The mean derivative of the risk, per unit of the raw variable.",
  marginaleffects = "Its answer, by numerical derivatives, checked against the exact gradient's."))
