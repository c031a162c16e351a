source("tests/reference/common.R")
library(forcats)
suppressMessages(library(dplyr, include.only = c("between", "case_when", "coalesce", "if_else",
                                                 "na_if", "ntile")))

# A formula given as c(ours, R's) is one that R spells differently.
on <- function(data, ...) {
  formulas <- list(...)
  lapply(seq_along(formulas), function(i) {
    f <- formulas[[i]]
    case(sprintf("%s-%02d", data, i), data, f[1], r_formula = if (length(f) > 1) f[2])
  })
}

cases <- c(
  on("birthwt",
    "low ~ 1",
    "low ~ age + lwt + race + smoke",
    "low ~ race * smoke",
    "low ~ race:factor(smoke)",
    "low ~ race:lwt",
    "low ~ lwt + race:factor(smoke)",
    "low ~ 0 + race + factor(smoke)",
    "low ~ 0 + lwt + race",
    "low ~ 0 + race:lwt",
    "low ~ 0 + race:factor(smoke)",
    "low ~ -1 + race * lwt",
    "low ~ race - 1 + 1",
    "low ~ race/lwt",
    "low ~ race/factor(smoke)",
    "low ~ (race + smoke)/age",
    "low ~ race + factor(smoke) %in% race",
    "low ~ age %in% race",
    "low ~ (race + smoke + lwt)^2 - race:smoke",
    "low ~ factor(smoke):race + race",
    "low ~ lwt:race + age + race",
    "low ~ age + (lwt - 1)",
    "low ~ (age + lwt):(smoke + ui)",
    "low ~ age + age + lwt:lwt + smoke^2",
    "low ~ I(age > 25)",
    "low ~ 0 + I(age > 25) + lwt",
    "low ~ I(smoke == 1):age",
    "low ~ I(smoke == 1) * race",
    "low ~ (age > 25) + (lwt <= 110)",
    "low ~ . - bwt",
    "bwt < 2500 ~ age + smoke",
    "1 - low ~ age + smoke",
    "low == 1 ~ lwt",
    "I(bwt < 3000 & smoke == 0) ~ lwt",
    "!low ~ lwt",
    'race == "white" ~ age + smoke',
    'race %in% c("black", "other") ~ lwt',
    "ifelse(bwt >= 3000, 1, 0) ~ lwt + ui",
    "low ~ I(age-50) + I(lwt/10)",
    "low ~ lwt + I(lwt^2)",
    "low ~ I(-2^2 * age) + I(-lwt^2/1e4)",
    "low ~ I(2^-smoke) + I(2^ui^2 * lwt) + I(age - ftv - 1)",
    "low ~ I((age - 25) %% 7) + I((lwt - 130) %/% 20)",
    "low ~ I(age %% -4) + I(-lwt %/% 7) + I(2 * age %% 5)",
    "low ~ round(age/2) + round(lwt, -1)",
    "low ~ round(lwt/7, digits = 1) + round((age - 25)/4, 1)",
    "low ~ round(lwt/100 + 0.005, 2) + floor((age - 25)/3)",
    "low ~ I(!age > 25) + I(!smoke & lwt > 120)",
    "low ~ I(age > 25 & smoke | ui) + I(ht | ui & smoke)",
    "low ~ I((age > 25) + (lwt > 120)) + I(smoke * TRUE + FALSE)",
    "low ~ I(ftv %in% c(1, 2)) + I(race != 'white') + I(!ptl %in% 0)",
    "low ~ pmin(lwt, 150) + pmax(age - 20, 0, ftv)",
    "low ~ log(lwt) + log(age, 2) + log(ftv + 1, base = 10)",
    "low ~ log2(lwt) + log10(age) + log1p(ftv)",
    "low ~ exp(-age/10) + sqrt(lwt) + abs(ftv - 1)",
    "low ~ I(age - mean(age)) + I((lwt - median(lwt))/sd(lwt))",
    "low ~ I(lwt > median(lwt)) * smoke",
    "low ~ factor(race) + as.factor(smoke) + factor(pmin(ftv, 2))",
    'low ~ factor(race, levels = c("white", "black", "other"))',
    'low ~ factor(smoke, levels = c(1, 0), labels = c("smoker", "non-smoker"))',
    'low ~ factor(ui, c(0, 1), c("calm", "irritable")) + factor(ht, labels = c("no", "yes"))',
    "low ~ factor(ftv, levels = c(0, 1, 2))",
    'low ~ relevel(factor(race), ref = "white") * smoke',
    'low ~ relevel(race, "other") + relevel(factor(smoke), ref = "1")',
    "low ~ as.numeric(age > 25) + as.numeric(factor(race))",
    'low ~ ifelse(age < 20, "teen", "adult") + ifelse(test = smoke == 1, yes = lwt, no = 0)',
    "low ~ cut(age, c(10, 20, 25, 50))",
    "low ~ cut(age, breaks = c(-Inf, 20, 25, Inf), right = FALSE)",
    'low ~ cut(lwt, c(0, 110, 140, Inf), labels = c("light", "middle", "heavy"))',
    "low ~ cut(age, c(14, 20, 25, 45), include.lowest = TRUE)",
    "low ~ cut(age, c(14, 20, 25, 45))",
    "low ~ cut(age, c(14, 20, 25, 45), right = FALSE, include.lowest = TRUE)",
    "low ~ cut(age, c(0, 5, 20, 25, 50))",
    "low ~ cut(lwt, 3)",
    "low ~ scale(age) + scale(lwt, scale = FALSE)",
    "low ~ scale(age, center = 20, scale = 5) + scale(lwt, FALSE)",
    "low ~ scale(lwt) + I(scale(lwt)^2)",
    "low ~ poly(lwt, 2) + smoke",
    "low ~ poly(age, degree = 2, raw = TRUE)",
    "low ~ smoke + offset(-lwt/100)",
    "low ~ race + offset(log(age)) + offset(-0.01 * lwt)",
    "low ~ rcs(age, 4)",
    "low ~ rcs(ftv, 3)",
    c("low ~ C(race) + C(smoke)", "low ~ factor(race) + factor(smoke)"),
    c("low ~ center(age) * smoke", "low ~ I(age - mean(age)) * smoke"),
    c("low ~ np.log(lwt) + I(age**2)", "low ~ log(lwt) + I(age^2)"),
    c("low ~ (age + lwt + smoke)**2", "low ~ (age + lwt + smoke)^2")),
  on("mroz",
    "lfp ~ .",
    "lfp ~ . - inc - hc + wc:age",
    "lfp ~ wc * hc * k618",
    "lfp ~ (wc + hc + age)^3 - wc:hc:age",
    "lfp ~ wc:hc + wc:age",
    "lfp ~ wc/hc/age",
    "lfp ~ `k5` + I(`age` - 40)",
    "lfp ~ poly(age, 3) * wc",
    "lfp ~ ns(age, 3)",
    "lfp ~ splines::ns(inc, df = 4) + k5",
    "lfp ~ ns(age, df = 1)",
    "lfp ~ ns(age, knots = c(38, 48))",
    "lfp ~ ns(age, knots = c(40, 45), Boundary.knots = c(35, 55))",
    "lfp ~ ns(age, df = 3, Boundary.knots = c(35, 55))",
    "lfp ~ bs(age)",
    "lfp ~ splines::bs(age, df = 5)",
    "lfp ~ bs(age, 4, degree = 2)",
    "lfp ~ bs(age, knots = c(40, 50), degree = 1)",
    "lfp ~ bs(age, knots = 45, Boundary.knots = c(25, 65))",
    "lfp ~ ns(age, 2) * wc",
    "lfp ~ wc + wc:bs(age, degree = 2)",
    "lfp ~ ns(age, 2):ns(inc, 2)",
    "lfp ~ rcs(inc, 3) * hc",
    "lfp ~ rcs(lwg, 6)",
    "lfp ~ rcs(k618, 4)",
    "lfp ~ rcs(pmax(inc, 12), 4)",
    "lfp ~ rcs(pmin(inc, 25), 4)",
    "lfp ~ rcs(pmin(pmax(inc, 12), 25), 5)",
    "lfp ~ cut(age, breaks = 4, right = FALSE) + cut(lwg, c(-Inf, 0.8125, 1.23456, Inf))"),
  on("pima_train",
    "diabetes ~ rcs(glucose, 3) + bmi",
    "diabetes ~ rcs(bmi, 4) + glucose",
    "diabetes ~ rcs(bmi, 5)",
    "diabetes ~ rcs(glucose)",
    "diabetes ~ rcs(age, c(23, 30, 50))",
    "diabetes ~ rcs(age, 4)",
    "diabetes ~ rcs(pregnancies, 4)",
    "diabetes ~ ns(log(pedigree), 3) + rcs(log(glucose), 3)",
    "diabetes ~ poly(scale(bmi), 2) + scale(log(age))"),
  on("endometrial", "HG ~ rcs(PI, 3)", "HG ~ rcs(PI, 4) + EH", "HG ~ ns(PI, 2) + log(EH)"),
  on("pima_missing",
    "diabetes ~ .",
    "diabetes ~ . - skinfold",
    "diabetes ~ ns(glucose, 3) + skinfold",
    "diabetes ~ rcs(glucose, 4) + bs(bmi, df = 4) + skinfold",
    "diabetes ~ poly(age, 2) + scale(bmi) + skinfold",
    "diabetes ~ I(age - mean(age)) + cut(glucose, 2) + skinfold",
    "diabetes ~ I(skinfold > 30 & glucose > 120)",
    "diabetes ~ I(skinfold > 30 | glucose > 120)",
    "diabetes ~ pmax(skinfold, bmi) + pmin(blood_pressure, 80)",
    "diabetes ~ pmax(skinfold, bmi, na.rm = TRUE)",
    "bmi > 30 ~ age + blood_pressure"),
  on("titanic",
    "survived ~ sex * passengerClass + age",
    "survived ~ .^2",
    "survived ~ sex + I(age < 16)",
    "survived ~ is.na(age) + sex",
    "survived ~ I(age %in% c(18, 21, 24, 30)) + sex",
    "survived ~ I(!is.na(age) & age < 16) + sex",
    'survived ~ I(age < 16 & sex == "male")',
    "survived ~ ifelse(age < 16, 1, 0) + passengerClass",
    "survived ~ ifelse(is.na(age), median(age, na.rm = TRUE), age) + is.na(age)",
    "survived ~ I((age - mean(age, na.rm = TRUE))/sd(age, na.rm = TRUE)) * sex",
    "survived ~ scale(age) + passengerClass",
    "survived ~ rcs(age, 5) * sex",
    c("survived ~ center(age) + sex", "survived ~ I(age - mean(age, na.rm = TRUE)) + sex")),
  on("oesophagus",
    "cbind(cases, controls) ~ age_group + alcohol + tobacco",
    "cbind(controls, cases) ~ alcohol",
    "cbind(cases, (cases + controls) - cases) ~ as.numeric(factor(alcohol)) + tobacco",
    "cbind(cases, controls) ~ ."),
  on("trial",
    "pancreatitis ~ treatment + I(age-50) + sex + risk_score",
    "pancreatitis ~ . - id - site",
    "pancreatitis ~ treatment * rcs(risk_score, 4)"),
  on("apistrat", "sch.wide ~ stype + ell + meals", 'meals > 50 ~ sch.wide + I(sch.wide == "No"):ell'),
  list(
    case("reference", "trial", "pancreatitis ~ treatment * sex",
         reference = list(treatment = "placebo", sex = "male")),
    case("event", "bacteria", "y ~ trt + I(week > 2)", event = "y"),
    case("event-first-level", "bacteria", "y ~ trt * week", event = "n"))
)

# The rows of lowest, middle and highest risk; one below and one above the observed range of each
# variable for which that is defined; and up to two rows with a missing value.
new_rows <- function(model, rows, encode) {
  variables <- all.vars(attr(delete.response(terms(model)), "variables"))
  used <- used_rows(model, rows)[variables]
  used <- unique(used[complete.cases(used), , drop = FALSE])
  used <- used[order(round(link(encode(used), coef(model)), 8)), , drop = FALSE]
  new <- used[round(c(0, 0.5, 1, 0.3, 0.7) * (nrow(used) - 1)) + 1, , drop = FALSE]
  defined <- function(new) tryCatch(all(is.finite(link(encode(new), coef(model)))),
                                    error = function(e) FALSE)
  for (v in variables) for (side in 1:2) {
    if (is.factor(rows[[v]]) || length(unique(rows[[v]])) < 10) next
    ends <- range(rows[[v]], na.rm = TRUE)
    moved <- new
    moved[3 + side, v] <- signif(ends[side] + c(-0.05, 0.1)[side] * diff(ends), 3)
    if (defined(moved)) new <- moved
  }
  gaps <- unique(rows[!complete.cases(rows[variables]), variables, drop = FALSE])
  unique(rbind(new, head(gaps, 2)))
}

describe <- function(case) {
  rows <- rows_of(case)
  model <- suppressMessages(fit_case(case))
  errors <- sqrt(diag(vcov(model)))
  stopifnot(max(abs(model$linear.predictors)) < 15)  # Separated data belong in firth.R.
  labels <- c("(Intercept)", attr(terms(model), "term.labels"))
  result <- list(
    n = sum(model$prior.weights), n_rows = nobs(model),
    n_events = sum(model$prior.weights * model$y), deviance = deviance(model),
    coefficients = data.frame(term = names(errors), estimate = unname(coef(model)),
                              std_error = unname(errors),
                              of_term = labels[attr(model.matrix(model), "assign") + 1]))
  if (is_grouped(case)) result$individual_deviance <- deviance(fit_individuals(case))
  if (length(labels) == 1) return(result)

  encode <- encoder(model, rows)
  new <- new_rows(model, rows, encode)
  x <- encode(new)
  log_odds <- link(x, coef(model))
  own <- tryCatch(suppressMessages(suppressWarnings(predict(model, new))), error = function(e) NA)
  c(result, list(
    new_rows = records(new),
    predictions = data.frame(log_odds, std_error = delta_error(x, vcov(model, complete = FALSE))),
    r_predict_agrees = isTRUE(all.equal(unname(own), log_odds, tolerance = 1e-9))))
}

# These learn from the rows in ways that `freeze` does not follow, so R's fitted values stand in
# for its predictions.
recodings <- c(
  on("birthwt",
    'low ~ fct_relevel(race, "white") * smoke',
    'low ~ forcats::fct_relevel(race, "white", "other")',
    'low ~ fct_relevel(race, c("other", "black"), after = 1)',
    'low ~ fct_relevel(race, "black", after = Inf) + fct_relevel(factor(ui), "1")',
    "low ~ fct_rev(race) + fct_rev(cut(age, c(0, 20, 25, 50)))",
    "low ~ fct_infreq(race) + droplevels(cut(age, c(0, 5, 25, 50)))",
    'low ~ fct_collapse(race, "not white" = c("black", "other"))',
    'low ~ fct_collapse(factor(ftv), some = c("1", "2"), none = "0", other_level = "many")',
    'low ~ fct_recode(race, rest = "other", `is black` = "black", rest = "white")',
    'low ~ fct_other(race, keep = "white") + fct_other(factor(ftv), drop = c("0", "4", "6"))',
    "low ~ fct_lump_n(factor(ftv), 2) + fct_lump_min(race, 30, other_level = 'rare')",
    "as.logical(low) ~ as.logical(smoke) + as.logical(ftv)",
    'low ~ as.logical(ifelse(ui == 1, "T", "false")) + as.integer((age - 25)/4)',
    "low ~ as.integer(smoke == 1) + as.integer(factor(race)) + trunc(-lwt/50)",
    "low ~ interaction(race, smoke) + lwt",
    'low ~ interaction(smoke, race, sep = ":", lex.order = TRUE)',
    "low ~ interaction(age > 22, smoke, cut(lwt, c(0, 120, 300)))",
    "low ~ interaction(pmin(ptl, 1), ifelse(ptl > 0, smoke, 0), drop = TRUE) + age",
    'low ~ case_when(age < 20 ~ "teen", age < 30 ~ "twenties", TRUE ~ "older")',
    'low ~ dplyr::case_when(smoke == 1 & ui == 1 ~ "both", smoke == 1 ~ "one", .default = "no")',
    'low ~ case_when(age < 20 ~ "teen", age < 30 ~ "twenties", TRUE ~ NA_character_)',
    "low ~ case_when(lwt < 100 ~ 100, lwt < 180 ~ lwt)",
    "case_when(bwt < 2500 ~ 1, bwt > 3000 ~ 0) ~ smoke",
    'low ~ if_else(age > 25, "older", "younger") + between(lwt, 110, 130) + na_if(ftv, 6)',
    "smoke ~ ntile(bwt + lwt/1000 + age/1e5, 4)",
    "smoke ~ factor(ntile(bwt + lwt/1000 + age/1e5, n = 5))",
    "low ~ cut(age, c(10, 20, 25, 50), ordered_result = TRUE)",
    "low ~ cut(lwt, quantile(lwt, seq(0, 1, length.out = 5)), include.lowest = TRUE)",
    "low ~ cut(lwt, seq(70, by = 60, length = 4)) + I(ftv %in% seq(length.out = 2))",
    "low ~ cut(lwt, seq(to = 250, by = 60, length.out = 4)) + I(ftv %in% seq(3))",
    "low ~ ggplot2::cut_number(lwt, 3)",
    c('low ~ Q("lwt") + log(Q(\'age\'))', "low ~ lwt + log(age)"),
    c('low ~ C(race, Treatment("white"))', 'low ~ relevel(race, "white")'),
    c("low ~ C(race, Treatment(reference='other'))", 'low ~ relevel(race, "other")'),
    c("low ~ C(race, contrast=Treatment(-1)) + C(ui, Treatment)",
      'low ~ relevel(race, "white") + factor(ui)'),
    c("low ~ C(race, Treatment(1)) + C(smoke + 1, Treatment(2))",
      'low ~ relevel(race, "other") + relevel(factor(smoke), "1")'),
    c('low ~ C(race, Treatment(), levels=["white", "other", "black"])', "low ~ fct_rev(race)"),
    c("low ~ standardize(age) + np.power(lwt, 0.5) + np.square(ui) + np.clip(ftv, 1, 3)",
      "low ~ I(c(scale(age)) * sqrt(189/188)) + sqrt(lwt) + ui + pmin(pmax(ftv, 1), 3)")),
  on("titanic",
    'survived ~ case_when(age < 16 ~ "child", age >= 50 ~ "old", TRUE ~ "adult") + sex',
    'survived ~ if_else(age < 16, "child", "adult", missing = "unknown")',
    "survived ~ coalesce(age, 28) + between(coalesce(age, 0), 20, 40)",
    "survived ~ tidyr::replace_na(age, 30)",
    "survived ~ interaction(age < 16, passengerClass != '3rd')",
    'survived ~ fct_na_value_to_level(cut(age, c(0, 16, 90)), "unknown")')
)
recodings <- lapply(recodings, function(case) replace(case, "id", paste0("recoded-", case$id)))

describe_fit <- function(case) {
  model <- fit_case(case)
  rows <- round(seq(1, nobs(model), length.out = 12))
  list(n = nobs(model), deviance = deviance(model), terms = names(coef(model)),
       estimates = unname(coef(model)), rows = as.integer(names(fitted(model))[rows]),
       log_odds = unname(model$linear.predictors[rows]))
}

shares <- transform(read.csv(path_of("oesophagus")), n = cases + controls)
shares <- transform(shares, p = cases / n, age = as.integer(factor(age_group)))
shares <- shares[c("p", "cases", "n", "age", "alcohol")]
proportions <- lapply(c("p ~ alcohol", "I(cases/n) ~ alcohol + ns(age, 3)"), function(formula) {
  model <- fit_glm(as.formula(formula), read_data(shares), weights = shares$n)
  c(case(formula, shares, formula, frequency_weights = "n"),
    list(estimates = unname(coef(model)), std_errors = unname(sqrt(diag(vcov(model))))))
})

write_reference("formulas", cases = each_case(cases, describe),
                recodings = each_case(recodings, describe_fit), proportions = proportions,
                about = list(
  recodings = "log_odds are glm's fitted values in `rows` of the data, counted from 1.",
  n = "People used; n_rows counts the data's rows used, which differs for cbind().",
  removed_variables = "R drops rows that lack x even in y ~ . - x, and n shows that.",
  deviance = "glm's; individual_deviance is that of a grouped outcome as one row a person.",
  coefficients = "In R's order and with R's names; null where aliased. of_term is R's term label.",
  predictions = "One for each of new_rows, with all learned constants frozen at the fit.",
  r_predict_agrees = "False where predict.glm fails or learns constants from the new rows."))
