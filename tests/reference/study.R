source("tests/reference/common.R")

# A model, with the rows that it used and the inference that the options ask for. Knots are learned
# from all of `rows`, before the incomplete ones are dropped.
analyse <- function(formula, rows, options) {
  model <- fit_glm(formula, rows)
  fit <- list(model = model, rows = used_rows(model, rows), encode = encoder(model, rows),
              covariance = vcov(model), df = Inf, profile = is.null(options$inference))
  if (!is.null(options$cluster)) {
    clusters <- factor(fit$rows[[options$cluster]])
    fit$covariance <- sandwich::vcovCL(model, cluster = clusters, type = "HC0", cadjust = TRUE)
    fit$df <- nlevels(clusters) - 1
  }
  fit
}

# The test that the coefficients of `columns` are all zero.
joint_p <- function(fit, columns) {
  model <- fit$model
  count <- sum(columns)
  if (fit$profile) {
    rest <- glm.fit(model.matrix(model)[, !columns, drop = FALSE], model$y, family = binomial(),
                    control = glm.control(1e-13, 100))
    return(chi_squared(rest$deviance - deviance(model), count)$p_value)
  }
  beta <- coef(model)[columns]
  statistic <- sum(beta * solve(fit$covariance[columns, columns], beta))
  if (is.infinite(fit$df)) return(chi_squared(statistic, count)$p_value)
  pf(statistic / count, count, fit$df, lower.tail = FALSE)
}

variables_of <- function(term) all.vars(str2lang(term))
terms_of <- function(formula) attr(terms(formula), "term.labels")
with_terms <- function(formula, labels) reformulate(c("1", labels), formula[[2]], env = globalenv())
columns_using <- function(fit, variables) Reduce(`&`, columns_by_variable(fit$model)[variables])
set <- function(rows, name, value) replace(rows, name, list(rep(value, nrow(rows))))

# What is compared: levels against the first, a step of a straight line, or the quartiles.
comparisons <- function(rows, name, options) {
  x <- rows[[name]]
  pair <- function(label, high, low) list(label = label, high = high, low = low)
  versus <- function(high, low) pair(paste(high, "vs", low), high, low)
  if (is.factor(x)) return(lapply(levels(x)[-1], versus, levels(x)[1]))
  if (all(x %in% 0:1)) return(list(versus(1, 0)))
  step <- options$per[[name]]
  if (!is.null(step)) return(list(pair(paste("per", step), step, 0)))
  list(versus(unname(quantile(x, 0.75)), unname(quantile(x, 0.25))))
}

odds_ratio <- function(fit, name, pair, rows = fit$rows) {
  side <- function(value) fit$encode(set(rows[1, ], name, value))
  contrast <- drop(side(pair$high) - side(pair$low))
  found <- if (fit$profile) likelihood(fit$model, contrast) else
    wald(sum(contrast * coef(fit$model)), delta_error(contrast, fit$covariance), fit$df)
  data.frame(exp(found[c("estimate", "conf_low", "conf_high")]), p_value = found$p_value)
}

# Risks had all of `rows` been in each arm, with their difference and ratio.
standardised <- function(fit, name, pair, rows) {
  arm <- function(value) {
    x <- fit$encode(set(rows, name, value))
    risk <- plogis(link(x, coef(fit$model)))
    list(risk = mean(risk), gradient = colMeans(x * risk * (1 - risk)))
  }
  high <- arm(pair$high)
  low <- arm(pair$low)
  error <- function(gradient) delta_error(gradient, fit$covariance)
  data.frame(risk_difference = high$risk - low$risk,
             std_error = error(high$gradient - low$gradient), risk_ratio = high$risk / low$risk,
             log_risk_ratio_std_error = error(high$gradient / high$risk - low$gradient / low$risk))
}

# A row for each of `pairs`, among the fit's rows that are `within`.
ratio_rows <- function(fit, name, pairs, analysis, level = NA, within = TRUE, risks = FALSE) {
  rows <- fit$rows[within, ]
  y <- fit$model$y[within]
  stack_rows(pairs, function(pair) {
    row <- data.frame(analysis, level, comparison = pair$label, n = length(y), n_events = sum(y),
                      odds_ratio(fit, name, pair, rows))
    if (!risks || startsWith(pair$label, "per")) return(row)
    high <- rows[[name]] == pair$high
    low <- rows[[name]] == pair$low
    data.frame(row, n_exposed = sum(high), n_events_exposed = sum(y[high]),
               n_unexposed = sum(low), n_events_unexposed = sum(y[low]),
               standardised(fit, name, pair, rows))
  })
}

# The fit of some terms on the full model's rows, with its knots.
on_same_rows <- function(full, rows, labels, options) {
  frozen <- vapply(labels, function(term) {
    parts <- lapply(strsplit(term, ":")[[1]], function(part) freeze(str2lang(part), rows))
    paste(vapply(parts, deparse1, "", control = "digits17"), collapse = ":")
  }, "")
  analyse(with_terms(formula(full$model), frozen), full$rows, options)
}

adjustments <- function(full, rows, pairs, options) {
  labels <- terms_of(formula(full$model))
  sets <- c(options$adjust, list(`Full model` = unlist(lapply(labels, variables_of))))
  stack_rows(names(sets), function(name) {
    allowed <- c(options$exposure, unlist(sets[[name]]))
    kept <- Filter(function(term) all(variables_of(term) %in% allowed), labels)
    ratio_rows(on_same_rows(full, rows, kept, options), options$exposure, pairs, name)
  })
}

subgroups <- function(full, rows, pairs, options) {
  exposure <- options$exposure
  labels <- terms_of(formula(full$model))
  stack_rows(options$subgroups, function(text) {
    name <- if (text %in% names(rows)) text else ".group"
    rows[[name]] <- factor(eval(str2lang(text), rows))
    formula <- with_terms(formula(full$model), c(labels, name, paste0(exposure, ":", name)))
    fit <- analyse(formula, rows, options)
    data.frame(stack_rows(levels(rows[[name]]), function(level) {
      ratio_rows(fit, exposure, pairs, text, level, fit$rows[[name]] == level, risks = TRUE)
    }), interaction_p_value = joint_p(fit, columns_using(fit, c(exposure, name))))
  })
}

dose_response <- function(full, rows, options) {
  exposure <- options$exposure
  others <- Filter(function(term) !exposure %in% variables_of(term), terms_of(formula(full$model)))
  x <- full$rows[[exposure]]
  breaks <- unname(quantile(x, seq(0, 1, length.out = options$quantiles + 1)))
  group <- cut(x, breaks, include.lowest = TRUE)
  medians <- c(tapply(x, group, median))
  full$rows$.group <- group
  full$rows$.median <- unname(medians[group])
  rows$.group <- rows$.median <- 0
  instead <- function(term) on_same_rows(full, rows, c(term, others), options)
  grouped <- ratio_rows(instead(".group"), ".group", comparisons(full$rows, ".group"), "quantiles")
  groups <- data.frame(level = levels(group), low = head(breaks, -1), high = breaks[-1],
                       median = unname(medians), n = c(table(group)),
                       n_events = c(tapply(full$model$y, group, sum)), row.names = NULL)
  grouped[c("level", "n", "n_events")] <- groups[-1, c("level", "n", "n_events")]
  linear <- ratio_rows(instead(exposure), exposure,
                       list(list(label = "per SD", high = sd(x), low = 0)), "linear")
  trend <- instead(".median")
  curve <- instead(sprintf("rcs(%s, 4)", exposure))
  bends <- columns_using(curve, exposure)
  bends[which(bends)[1]] <- FALSE  # The first column of rcs is the variable itself.
  list(dose_response = data.frame(
         rbind(grouped, linear), trend_p_value = joint_p(trend, columns_using(trend, ".median")),
         nonlinearity_p_value = joint_p(curve, bends)),
       quantile_groups = groups, sd = sd(x), knots = attr(rcs(rows[[exposure]], 4), "parms"))
}

outcomes <- function(full, rows, pairs, options) {
  stack_rows(options$outcomes, function(text) {
    formula <- formula(full$model)
    formula[[2]] <- str2lang(text)
    ratio_rows(analyse(formula, rows, options), options$exposure, pairs, text, risks = TRUE)
  })
}

sensitivity <- function(full, rows, pairs, options) {
  stack_rows(names(options$sensitivity), function(name) {
    change <- options$sensitivity[[name]]
    if (!is.null(change$subset)) rows <- rows[which(eval(str2lang(change$subset), rows)), ]
    formula <- if (is.null(change$formula)) formula(full$model) else as.formula(change$formula)
    ratio_rows(analyse(formula, rows, modifyList(options, change)), options$exposure, pairs, name)
  })
}

candidates <- function(full, rows, options) {
  formula <- formula(full$model)
  table <- stack_rows(options$candidates, function(text) {
    name <- variables_of(text)
    fit <- analyse(with_terms(formula, c(terms_of(formula), text)), rows, options)
    data.frame(ratio_rows(fit, name, comparisons(fit$rows, name, options), text),
               joint_p_value = joint_p(fit, columns_using(fit, name)))
  })
  tests <- table[!duplicated(table$analysis), ]
  table$q_value <- p.adjust(tests$joint_p_value, "BH")[match(table$analysis, tests$analysis)]
  table
}

# VanderWeele and Ding (2017). An interval that includes 1 has an E-value of 1.
e_values <- function(ratio, low, high) {
  e <- function(x) max(x, 1 / x) + sqrt(max(x, 1 / x) * (max(x, 1 / x) - 1))
  data.frame(e_value = e(ratio), e_value_limit = e(min(max(1, low), high)))
}

e_value_of_odds <- function(estimate, conf_low, conf_high, common) {
  do.call(e_values, as.list(c(estimate, conf_low, conf_high)^(if (common) 0.5 else 1)))
}

describe <- function(case) {
  options <- case$options
  rows <- rows_of(case)
  full <- analyse(formula_of(case), rows, options)
  result <- list()
  if (!is.null(options$exposure)) {
    pairs <- comparisons(full$rows, options$exposure, options)
    main <- ratio_rows(full, options$exposure, pairs, "Full model", risks = TRUE)
    common <- mean(full$model$y) > 0.15
    result <- list(main = main, e_value = stack_rows(seq_along(pairs), function(i) {
      with(main[i, ], data.frame(comparison, common,
                                 e_value_of_odds(estimate, conf_low, conf_high, common)))
    }))
  }
  methods <- c(adjust = "adjustments", subgroups = "subgroups", outcomes = "outcomes",
               sensitivity = "sensitivity")
  for (key in intersect(names(methods), names(options))) {
    result[[methods[key]]] <- get(methods[key])(full, rows, pairs, options)
  }
  if (!is.null(options$quantiles)) result <- c(result, dose_response(full, rows, options))
  if (!is.null(options$candidates)) result$candidates <- candidates(full, rows, options)
  result
}

cohort <- function(id, ...) {
  modifyList(case(id, "nhefs", ...), list(data = "examples/data/nhefs.csv"))
}
adjusted <- "death ~ quit + age + sex + race + education + cigarettes + rcs(weight, 4)"
cases <- list(
  cohort("cohort", paste(adjusted, "+ cholesterol"), exposure = "quit",
         adjust = list(Crude = list(), `Age and sex` = c("age", "sex"),
                       `Age and weight` = c("age", "weight")),
         subgroups = c("sex", "exercise", "hypertension", "age >= 50"),
         outcomes = c("hypertension", "systolic > 140"),
         sensitivity = list(`Under 65` = list(subset = "age < 65"),
                            `With activity` = list(formula = paste(adjusted, "+ activity")),
                            Wald = list(inference = "wald")),
         candidates = c("years_smoked", "diastolic", "activity", "log(systolic)"),
         per = list(years_smoked = 1, diastolic = 1)),
  cohort("dose", "death ~ systolic + age * sex + rcs(weight, 4) + cholesterol",
         exposure = "systolic", per = list(systolic = 10), quantiles = 4,
         adjust = list(Crude = list(), Age = list("age"), `Age and sex` = c("age", "sex")),
         subgroups = c("race", "activity")),
  cohort("curved-dose", "death ~ rcs(weight, 4) + age + sex + systolic", exposure = "weight",
         quantiles = 4, adjust = list(Crude = list())),
  cohort("three-levels", "death ~ exercise + age + sex", exposure = "exercise",
         adjust = list(Crude = list()), subgroups = list("sex")),
  cohort("rare", "diabetes ~ sex + age", exposure = "sex", adjust = list(Crude = list())),
  cohort("univariable", "death ~ 1",
         candidates = c("age", "sex", "education", "weight", "log(cholesterol)", "weight_change"),
         per = list(age = 1, weight = 1, weight_change = 1)),
  cohort("clustered", "death ~ quit + age + sex + cholesterol", exposure = "quit",
         cluster = "years_smoked", inference = "sandwich",
         adjust = list(Crude = list(), Age = list("age")), subgroups = c("sex", "exercise"),
         outcomes = list("systolic > 140"),
         sensitivity = list(`Under 65` = list(subset = "age < 65")),
         candidates = c("weight", "activity"), per = list(weight = 1)),
  case("births", "birthwt", "low ~ smoke + age + lwt + race", exposure = "smoke",
       adjust = list(Crude = list(), Race = list("race")), subgroups = c("race", "ui", "age >= 25"),
       outcomes = c("ui", "bwt < 3000"),
       sensitivity = list(`No hypertension` = list(subset = "ht == 0"),
                          `Log weight` = list(formula = "low ~ smoke + log(lwt) + race"),
                          Wald = list(inference = "wald")),
       candidates = c("ht", "ui", "ftv"), per = list(ftv = 1)),
  case("births-dose", "birthwt", "low ~ lwt + smoke + race", exposure = "lwt",
       per = list(lwt = 10), quantiles = 4))

ratio <- function(measure, estimate, conf_low, conf_high) {
  found <- e_value_of_odds(estimate, conf_low, conf_high, measure == "odds ratio, common")
  c(list(measure = measure, estimate = estimate, conf_low = conf_low, conf_high = conf_high), found)
}

write_reference("study", cases = each_case(cases, describe), e_values = list(
  ratio("risk ratio", 3.9, 1.8, 8.7), ratio("risk ratio", 0.8, 0.71, 0.91),
  ratio("risk ratio", 1.06, 0.93, 1.22), ratio("risk ratio", 0.9, 0.7, 1.2),
  ratio("odds ratio, rare", 1.47, 1.12, 1.93), ratio("odds ratio, common", 1.47, 1.12, 1.93),
  ratio("odds ratio, common", 0.4, 0.2, 0.8)), about = list(
  options = "Keywords of logitreport.study. A continuous variable not in per compares quartiles.",
  main = "The exposure in the full model. Limits and tests are the likelihood's, unless options say.",
  risks = paste("risk_difference, with its delta-method std_error, and risk_ratio are standardised",
                "over the row's own people. Exposed is the first side of comparison."),
  adjustments = "On the full model's rows, with its knots. The last is the full model.",
  subgroups = "The full model + G + exposure:G. n and n_events are the level's.",
  dose_response = paste("Each quantile group against the lowest, with its own n and n_events, then",
                        "the straight line per sd. quantile_groups has the lowest too."),
  outcomes = "Each on its own complete rows.",
  sensitivity = "A subset is taken before knots are learned.",
  candidates = "p_value is the row's own, joint_p_value the candidate's, and q_value adjusts that.",
  e_value = "From main's odds ratio, or from its square root if common: over 15% have the event.",
  e_values = "The same, for given ratios."))
