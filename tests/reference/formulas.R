source("tests/reference/common.R")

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

write_reference("formulas", cases = each_case(cases, describe), about = list(
  n = "People used; n_rows counts the data's rows used, which differs for cbind().",
  removed_variables = "R drops rows that lack x even in y ~ . - x, and n shows that.",
  deviance = "glm's; individual_deviance is that of a grouped outcome as one row a person.",
  coefficients = "In R's order and with R's names; null where aliased. of_term is R's term label.",
  predictions = "One for each of new_rows, with all learned constants frozen at the fit.",
  r_predict_agrees = "False where predict.glm fails or learns constants from the new rows."))
