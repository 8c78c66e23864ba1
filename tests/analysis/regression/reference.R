# R's figures for the simulated cohort of data.py. From the project's root:
#   python -m tests.analysis.regression.data | Rscript tests/analysis/regression/reference.R
suppressMessages({library(survival); library(metafor); library(mice); library(jsonlite)})
all <- read.csv(file("stdin"))
all[c("grade", "site")] <- lapply(all[c("grade", "site")], factor)
cohort <- all[all$imputation == 0, ]
copies <- split(all[all$imputation > 0, ], ~imputation)
exact <- glm.control(epsilon = 1e-14, maxit = 100)

fit <- function(model, data, terms = "age + smoker + grade", ...) {
  on <- function(outcome) as.formula(paste(outcome, "~", terms))
  switch(model,
    linear = lm(on("score"), data),
    logistic = glm(on("died"), binomial, data, control = exact),
    poisson = glm(on("visits"), poisson, data, offset = log(years), control = exact),
    cox = coxph(on("Surv(years, died)"), data, ...))
}
figures <- function(fitted, covariance = vcov(fitted)) list(estimate = unname(coef(fitted)), se = unname(sqrt(diag(covariance))))
sandwich <- function(fitted) {
  x <- model.matrix(fitted)
  bread <- summary(fitted)$cov.unscaled
  factor <- if (inherits(fitted, "glm")) 1 else nrow(x) / fitted$df.residual
  factor * bread %*% crossprod(x * residuals(fitted, "response")) %*% bread
}
combine <- function(estimates, variances, ...) {
  results <- lapply(seq_len(nrow(estimates)), function(j) rma(estimates[j, ], variances[j, ], ..., control = list(threshold = 1e-13, maxiter = 5000, stepadj = 0.5)))
  columns <- c(estimate = "beta", se = "se", lower = "ci.lb", upper = "ci.ub", q = "QE", tau2 = "tau2", i2 = "I2")
  lapply(columns, function(column) sapply(results, function(result) c(result[[column]])))
}
by_site <- function(model, data) {
  fits <- lapply(split(data, ~site), fit, model = model)
  list(estimates = sapply(fits, coef), variances = sapply(fits, function(each) diag(vcov(each))))
}
rubin <- function(estimates, variances) {
  pooled <- lapply(seq_len(nrow(estimates)), function(j) pool.scalar(estimates[j, ], variances[j, ]))
  list(estimate = sapply(pooled, `[[`, "qbar"), se = sqrt(sapply(pooled, `[[`, "t")))
}

one_model <- function(model) {
  plain <- fit(model, cohort)
  with_sites <- paste("age + smoker + grade +", if (model == "cox") "strata(site)" else "site")
  sites <- by_site(model, cohort)
  fits <- as.mira(lapply(copies, fit, model = model))
  smaller <- as.mira(lapply(copies, fit, model = model, terms = "age + smoker"))
  df <- if (model == "linear") fits$analyses[[1]]$df.residual else Inf
  pooled <- pool(fits, dfcom = df)$pooled
  test <- mitml::testModels(fits$analyses, smaller$analyses, method = "D1", df.com = if (is.finite(df)) df)$test
  list(
    plain = figures(plain),
    robust = if (model == "cox") figures(fit(model, cohort, with_sites, robust = TRUE))
             else figures(fit(model, cohort, with_sites), sandwich(fit(model, cohort, with_sites))),
    interaction = figures(fit(model, cohort, "age + smoker + grade + age:grade")),
    common = combine(sites$estimates, sites$variances, method = "EE")[c("estimate", "se", "q")],
    random = combine(sites$estimates, sites$variances, method = "REML", test = "adhoc"),
    pooled = list(estimate = pooled$estimate, se = sqrt(pooled$t), df = pooled$df, fmi = pooled$fmi),
    d1 = list(statistic = test[1], df2 = test[3], p = test[4]))
}
result <- sapply(c("linear", "logistic", "poisson", "cox"), one_model, simplify = FALSE)

# The two orders of combining sites and imputations.
each <- lapply(copies, by_site, model = "poisson")
common <- lapply(each, function(sites) combine(sites$estimates, sites$variances, method = "EE"))
own <- lapply(1:4, function(site) rubin(sapply(each, function(k) k$estimates[, site]), sapply(each, function(k) k$variances[, site])))
result$imputed_sites <- list(
  common = rubin(sapply(common, `[[`, "estimate"), sapply(common, `[[`, "se")^2),
  random = combine(sapply(own, `[[`, "estimate"), sapply(own, `[[`, "se")^2, method = "REML", test = "adhoc")[c("estimate", "se")])

versions <- sapply(c("survival", "metafor", "mice", "mitml"), function(name) format(packageVersion(name)))
result$made_with <- paste(c(R.version.string, paste(names(versions), versions)), collapse = ", ")
writeLines(toJSON(result, digits = I(9), pretty = TRUE, auto_unbox = TRUE), "tests/analysis/regression/reference.json")
