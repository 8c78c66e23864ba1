# R's figures for the simulated survey of test_designs.py. From the project's root:
#   python -m tests.regression.test_designs | Rscript tests/regression/designs.R
suppressMessages({library(survey); library(survival); library(jsonlite)})
options(survey.lonely.psu = "adjust")
data <- read.csv(file("stdin"))
exact <- glm.control(epsilon = 1e-14, maxit = 100)
figures <- function(fitted) list(estimate = unname(coef(fitted)), se = unname(sqrt(diag(vcov(fitted)))))

full <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = data)
designs <- list(
  survey = full,
  clustered = svydesign(~household, weights = ~1, data = data),
  subpopulation = subset(full, grade > 0 & psu < 3))
fit <- function(design, model) figures(switch(model,
  linear = svyglm(score ~ age + smoker, design),
  logistic = svyglm(died ~ age + smoker, design, family = quasibinomial, control = exact),
  poisson = svyglm(visits ~ age + smoker + offset(log(years)), design, family = quasipoisson, control = exact),
  cox = svycoxph(Surv(years, died) ~ age + smoker, design)))
result <- sapply(c("linear", "logistic", "poisson", "cox"), function(model) lapply(designs, fit, model), simplify = FALSE)

delayed <- Surv(entry, years, died) ~ age + smoker + strata(site)
result$cox$delayed <- figures(coxph(delayed, data))
result$cox$delayed_weighted <- figures(coxph(delayed, data, weights = weight, cluster = seq_len(nrow(data))))

versions <- sapply(c("survey", "survival"), function(name) format(packageVersion(name)))
result$made_with <- paste(c(R.version.string, paste(names(versions), versions)), collapse = ", ")
writeLines(toJSON(result, digits = I(9), pretty = TRUE, auto_unbox = TRUE), "tests/regression/designs.json")
