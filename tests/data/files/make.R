# Writes the R files in this folder: Rscript make.R. It needs haven, Hmisc and bit64.
group <- rep(c("placebo", "active"), each = 30)
trial <- data.frame(
  y = rep(c(TRUE, FALSE, TRUE, FALSE), c(10, 20, 20, 10)),
  arm = factor(group, c("placebo", "unused", "active"))
)
Hmisc::label(trial$arm) <- "Treatment arm"
saveRDS(trial, "trial.rds")

types <- tibble::tibble(
  flag = c(TRUE, NA, FALSE),
  count = c(1L, NA, 3L),
  serial = 1:3,
  dose = structure(c(0.2, NA, NaN), label = "Dose, µg"),
  city = c("Zürich", NA, iconv("Genève", "UTF-8", "latin1")),
  stage = ordered(c("late", NA, "early"), c("late", "early")),
  gaps = addNA(factor(c("a", NA, "a"))),
  spelled = as.character(c(0.25, NA, 1234567)),
  sex = haven::labelled(c(2, 1, haven::tagged_na("a")),
    c(male = 1, female = 2, refused = haven::tagged_na("a")), label = "Sex"),
  side = haven::labelled(c("r", "l", NA), c(left = "l", right = "r")),
  age = haven::labelled_spss(c(40, 999, -2), c(unknown = 999), na_values = 999, na_range = c(-9, -1)),
  big = bit64::as.integer64(c(5, NA, -7)),
  stay = as.difftime(c(2, NA, 5), units = "days"),
  scaled = scale(c(1, 2, 3)),
  day = as.Date(c("2020-03-01", NA, "2020-03-05")),
  moment = as.POSIXct(c("2020-03-01 10:00", NA, NA), tz = "UTC"),
  nested = list(1, 2:3, "a"),
  pairs = cbind(1:3, 4:6)
)
saveRDS(types, "types.rds", compress = "xz")

# A workspace holds other things too.
model <- glm(y ~ arm, binomial, trial)
helper <- compiler::cmpfun(function(x) x + 1)
waves <- list(first = trial[1:4, ], note = "text")
visits <- data.frame(visit = 3:1, row.names = c("a", "b", "c"))
save(model, helper, trial, waves, visits, file = "workspace.RData", compress = "xz")
save(trial, file = "old.rda", version = 2, compress = "bzip2")
saveRDS(1:3, "vector.rds")

# Stata's single precision survives a trip through R.
saveRDS(data.frame(x = readBin(writeBin(c(0.2, 99.9), raw(), size = 4), 0, 2, size = 4)), "single.rds")

sas <- data.frame(y = as.numeric(trial$y), arm = group, month = 21915 + 0:59, dose = c(NA, 1:59))
attr(sas$arm, "label") <- "Treatment arm"
attr(sas$month, "format.sas") <- "MONYY"
haven::write_sas(sas, "trial.sas7bdat")

notes <- data.frame(y = as.numeric(trial$y), g = group, note = "a \"quoted\", spaced note")[-(1:57), ]
write.table(notes, "write_table.txt")
