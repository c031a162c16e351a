# The baseline table: base R's summaries and tests, and survey's under weights or clusters.
source("tests/reference/common.R")
suppressMessages(library(survey))

difference <- function(a, b) {
  if (is.null(a$share)) return(abs(a$mean - b$mean) / sqrt((a$sd^2 + b$sd^2) / 2))
  p <- a$share[-1]; q <- b$share[-1]
  spread <- function(x) diag(x, length(x)) - outer(x, x)
  sqrt(drop((p - q) %*% MASS::ginv((spread(p) + spread(q)) / 2) %*% (p - q)))
}
largest <- function(columns) max(combn(columns, 2, function(x) difference(x[[1]], x[[2]])))

plain <- function(x) {
  if (is.factor(x)) return(list(count = c(unname(table(x))), share = c(unname(prop.table(table(x))))))
  list(mean = mean(x), sd = sd(x), quartiles = unname(quantile(x, 1:3 / 4)))
}

by_design <- function(design) {
  x <- design$variables$x
  if (is.factor(x)) return(list(count = plain(x)$count, share = unname(coef(svymean(~x, design)))))
  list(mean = unname(coef(svymean(~x, design))), sd = sqrt(c(svyvar(~x, design))[[1]]),
       quartiles = unname(coef(svyquantile(~x, design, 1:3 / 4, ci = FALSE))))
}

plain_tests <- function(x, g) {
  if (is.factor(x)) {
    pearson <- suppressWarnings(chisq.test(x, g, correct = FALSE))
    p <- if (min(pearson$expected) < 5) fisher.test(x, g, workspace = 2e7)$p.value else pearson$p.value
    return(list(mean = p, median = p))
  }
  if (nlevels(g) > 2) return(list(mean = oneway.test(x ~ g)$p.value, median = kruskal.test(x, g)$p.value))
  list(mean = t.test(x ~ g)$p.value, median = suppressWarnings(wilcox.test(x ~ g))$p.value)
}

design_tests <- function(design) {
  if (is.factor(design$variables$x)) {
    p <- unname(svychisq(~x + g, design)$p.value)
    return(list(mean = p, median = p))
  }
  # svyranktest's ranks for ties of unequal weight depend on the rows' order, so use mid-ranks.
  x <- design$variables$x; w <- weights(design)
  design$variables$rank <- vapply(x, function(v) sum(w[x < v]) + sum(w[x == v]) / 2, 0)
  wald <- function(formula) c(regTermTest(svyglm(formula, design), ~g)$p)
  if (!anyDuplicated(x) || all(w == w[1])) {
    stopifnot(abs(wald(rank ~ g) / svyranktest(x ~ g, design)$p.value - 1) < 1e-8)
  }
  list(mean = wald(x ~ g), median = wald(rank ~ g))
}

described <- function(case) {
  rows <- rows_of(case)
  options <- case$options
  rows <- rows[complete.cases(rows[all.vars(formula_of(case))]), ]
  rows$g <- factor(rows[[case$by]])
  rows$w <- if (is.null(options$sampling_weights)) 1 else rows[[options$sampling_weights]]
  ids <- if (is.null(options$cluster)) ~1 else reformulate(options$cluster)
  names <- setdiff(c(all.vars(formula_of(case))[-1], options$describe), case$by)
  list(variables = lapply(names, function(name) {
    x <- rows[[name]]
    rows$x <- if (length(unique(na.omit(x))) == 2) factor(x) else x
    known <- subset(svydesign(ids, weights = ~w, data = rows), !is.na(x))
    parts <- c(list(known), lapply(levels(rows$g), function(level) subset(known, g == level)))
    before <- lapply(parts, function(part) plain(part$variables$x))
    after <- if (is.null(options$sampling_weights)) before else lapply(parts, by_design)
    independent <- is.null(options$cluster) && is.null(options$sampling_weights)
    list(variable = name, columns = after, missing = c(sum(is.na(x)), unname(tapply(is.na(x), rows$g, sum))),
         before = largest(before[-1]), after = largest(after[-1]),
         p_value = if (independent) plain_tests(known$variables$x, known$variables$g) else design_tests(known))
  }))
}

table_of <- function(by, ...) c(case(...), by = by)
births <- c("lwt", "race", "ht", "ui", "bwt")
cases <- list(
  table_of("low", "births", "birthwt", "low ~ age + smoke", describe = births),
  table_of("race", "births-by-race", "birthwt", "low ~ age + smoke", describe = births),
  table_of("ht", "births-by-rare", "birthwt", "low ~ age + smoke", describe = births),
  table_of("survived", "gaps", "titanic", "survived ~ sex", describe = c("age", "passengerClass")),
  table_of("passengerClass", "gaps-by-class", "titanic", "survived ~ sex", describe = c("age", "passengerClass")),
  table_of("sch.wide", "weights", "apistrat", "sch.wide ~ ell", sampling_weights = "pw", describe = c("meals", "stype")),
  table_of("stype", "weights-and-clusters", "apistrat", "sch.wide ~ ell", sampling_weights = "pw", cluster = "dnum",
           describe = c("meals", "stype", "sch.wide")),
  table_of("sex", "weights-and-gaps", "nhefs", "death ~ qsmk + sex", sampling_weights = "age", describe = I("sbp")),
  table_of("y", "clusters", "bacteria", "y ~ trt + week", cluster = "ID")
)

set.seed(1)
shapes <- list(c(2, 2, 30), c(2, 5, 300), c(3, 3, 60), c(4, 3, 40), c(2, 2, 5000))
fisher <- lapply(shapes, function(s) {
  counts <- matrix(rmultinom(1, s[3], runif(s[1] * s[2], 0.6, 1)), s[1])
  list(id = paste(s, collapse = "-"), table = counts, p_value = fisher.test(counts, workspace = 2e7)$p.value)
})
rank_sum <- lapply(list(c(5, 5), c(12, 30), c(49, 49)), function(n) {
  a <- round(rnorm(n[1]), 8); b <- round(rnorm(n[2], 0.5), 8)
  list(id = paste(n, collapse = "-"), first = a, second = b, p_value = wilcox.test(a, b)$p.value)
})

write_reference("baseline", list(
  cases = "Columns are everyone, and then each group of `by`. Differences are before and after weighting.",
  fisher = "fisher.test.", rank_sum = "wilcox.test, where it is exact."
), cases = each_case(cases, described), fisher = fisher, rank_sum = rank_sum)
