# A fit with the covariance that its options call for, shared by robust.R and effects.R.
source("tests/reference/common.R")

fit_survey <- function(formula, rows, options) {
  ids <- if (is.null(options$cluster)) ~1 else reformulate(options$cluster)
  design <- survey::svydesign(ids, weights = reformulate(options$sampling_weights), data = rows)
  run <- function(...) {
    do.call(survey::svyglm, list(formula, design, family = quasibinomial(), control = tight, ...))
  }
  run(start = coef(run()))
}

fit_with_covariance <- function(case) {
  people <- individuals(case)
  options <- case$options
  surveyed <- !is.null(options$sampling_weights)
  clustered <- !is.null(options$cluster)
  model <- if (surveyed) fit_survey(people$formula, people$rows, options) else fit_individuals(case)
  used <- used_rows(model, people$rows)
  cluster <- if (clustered) as.character(used[[options$cluster]]) else seq_len(nrow(used))
  covariance <- vcov(model)
  if (!surveyed && (clustered || identical(options$inference, "robust"))) {
    covariance <- sandwich::vcovCL(model, cluster = cluster, type = "HC0", cadjust = TRUE)
  }
  list(model = model, covariance = covariance, rows = people$rows, used = used,
       weights = if (surveyed) used[[options$sampling_weights]] else rep(1, nrow(used)),
       clusters = length(unique(cluster)), df = if (clustered) length(unique(cluster)) - 1 else Inf)
}
