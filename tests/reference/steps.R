source("tests/reference/common.R")

# `term` is written so that its coefficient is the log odds ratio of the step, and `size` is the
# step. Both see the analysed rows as `used`, and all rows, from which scale() learns, as `all`.
step <- function(id, typed, term, size, per = NULL, variable = "systolic") {
  own <- case(id, "nhefs", paste("death ~", typed, "+ sex + cholesterol"))
  c(modifyList(own, list(data = "examples/data/nhefs.csv")),
    list(variable = variable, per = per, term = term, step = size))
}

describe <- function(case) {
  all <- rows_of(case)
  used <- used_rows(fit_case(case), all)
  known <- list(all = all[[case$variable]], used = used[[case$variable]])
  used$.x <- c(eval(str2lang(case$term), known))
  model <- fit_glm(death ~ .x + sex + cholesterol, used)
  found <- likelihood(model, as.numeric(names(coef(model)) == ".x"))
  c(size = eval(str2lang(case$step), known), exp(found[c("estimate", "conf_low", "conf_high")]),
    p_value = found$p_value)
}

sd_of <- function(x) sd(x, na.rm = TRUE)
write_reference("steps", cases = each_case(list(
  step("sd", "systolic", "used / sd(used)", "sd(used)", "sd"),
  step("iqr", "I(systolic / 10)", "used / IQR(used)", "IQR(used)", "iqr"),
  step("doubling", "log(systolic)", "log2(used)", "2", "doubling"),
  step("doubling-base-10", "log10(systolic / 100)", "log2(used)", "2", "doubling"),
  step("doubling-base-3", "log(systolic, 3)", "log2(used)", "2", "doubling"),
  step("log2", "log2(systolic)", "log2(used)", "2"),
  step("scale", "scale(systolic)", "used / sd_of(all)", "sd_of(all)"),
  step("scale-asked", "as.numeric(scale(systolic / 10))", "used / sd_of(all)", "sd_of(all)", "sd"),
  step("scale-per-10", "scale(systolic)", "used / 10", "10", 10),
  step("scale-log", "scale(log(systolic))", "log(used) / sd_of(log(all))", "exp(sd_of(log(all)))"),
  step("scale-log2", "scale(log2(systolic))", "log(used) / sd_of(log(all))", "exp(sd_of(log(all)))"),
  step("scale-log-doubling", "scale(log(systolic))", "log2(used)", "2", "doubling")),
  describe), about = list(
  per = "What is asked for the variable. It is empty for the default.",
  estimate = "The odds ratio of the model refitted with term, with profile limits.",
  size = "The step: a difference, or a ratio for a logarithm."))
