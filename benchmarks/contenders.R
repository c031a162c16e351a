# Times one R contender and prints the result as JSON, like contenders.py.
arguments <- commandArgs(TRUE)
name <- arguments[1]
cached <- paste0(arguments[3], ".rds")
if (!file.exists(cached)) saveRDS(read.csv(arguments[3], stringsAsFactors = TRUE), cached, compress = FALSE)
data <- readRDS(cached)
formula <- reformulate(names(data)[-1], "y")
fit <- function() glm(formula, binomial, data)

job <- switch(name,
  glm = function() coef(summary(fit()))["x1", 1:2],
  confint = function() suppressMessages(confint(fit()))["x1", ],
  logistf = {
    library(logistf)
    function() confint(logistf(formula, data))["x1", ]
  },
  rms = {
    suppressMessages(library(rms))
    function() (validate(lrm(formula, data, x = TRUE, y = TRUE), B = 200)["Dxy", "index.corrected"] + 1) / 2
  },
  marginaleffects = {
    library(marginaleffects)
    function() {
      slopes <- avg_slopes(fit())
      unlist(slopes[slopes$term == "x1", c("estimate", "std.error")])
    }
  })

times <- c()
while (sum(times) < as.numeric(arguments[4])) {
  start <- Sys.time()
  answer <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(jsonlite::toJSON(list(times = times, answer = unname(answer)), digits = NA), "\n")
