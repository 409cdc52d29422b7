# Writes clinical.json. Run from the repository's root: Rscript tests/reference/clinical.R
suppressMessages({ library(survival); library(rms); library(emmeans); library(jsonlite) })
d <- read.csv("examples/german_credit.csv")
d$bad <- as.integer(d$risk == "bad")
d$housing <- relevel(factor(d$housing), "own")
d$telephone <- relevel(factor(d$telephone), "no")
d$set <- (seq_len(nrow(d)) - 1) %/% 7
p <- function(test) as.numeric(test$p.value)

conditional <- function(formula, data) {
  fit <- clogit(formula, data, method = "exact")
  list(coef = unname(coef(fit)), std_err = unname(sqrt(diag(vcov(fit)))), log_likelihood = fit$loglik)
}
matched <- list(
  infert = as.list(infert[c("stratum", "case", "spontaneous", "induced", "age")]),
  one_case = conditional(case ~ spontaneous + induced + strata(stratum), infert),
  several = conditional(bad ~ age + duration_months + housing + strata(set), d)
)

# Backward selection by Wald's test of whole columns
columns <- c("duration_months", "amount", "age", "residence_since", "dependants", "housing", "job", "telephone")
removed <- c()
repeat {
  fit <- glm(reformulate(setdiff(columns, removed), "bad"), binomial, d, control = list(epsilon = 1e-13))
  tests <- car::Anova(fit, test.statistic = "Wald")
  if (max(tests$`Pr(>Chisq)`) <= 0.05) break
  removed <- c(removed, rownames(tests)[which.max(tests$`Pr(>Chisq)`)])
}
tenths <- cut(fitted(fit), quantile(fitted(fit), 0:10 / 10), include.lowest = TRUE)
expected <- xtabs(cbind(1 - fitted(fit), fitted(fit)) ~ tenths)
statistic <- sum((xtabs(cbind(1 - d$bad, d$bad) ~ tenths) - expected)^2 / expected)
thesis <- list(
  removed = removed, hosmer_lemeshow = statistic,
  nagelkerke = unname(lrm(formula(fit), d)$stats["R2"]),
  crude_rate = unname(exp(coef(glm(bad ~ installment_rate, binomial, d[-(1:200), ]))[2]))
)

# Standardisation, with numerical derivatives, and emmeans for the contrasts
risks <- function(fit, rows) {
  X <- lapply(c("no", "yes"), function(arm) {
    model.matrix(delete.response(terms(fit)), transform(rows, telephone = factor(arm, c("no", "yes"))))
  })
  means <- function(beta) sapply(X, function(x) mean(plogis(x %*% beta)))
  slopes <- numDeriv::jacobian(means, coef(fit))
  grid <- emmobj(means(coef(fit)), slopes %*% vcov(fit) %*% t(slopes), levels = list(arm = 1:2), df = Inf)
  ends <- function(x) unname(unlist(confint(x)[c(2, 5, 6)]))
  list(
    risk = means(coef(fit)),
    difference = ends(pairs(grid, reverse = TRUE)),
    ratio = exp(ends(pairs(regrid(grid, "log"), reverse = TRUE)))
  )
}
exactly <- list(epsilon = 1e-13)
main <- glm(bad ~ telephone + age + duration_months, binomial, d, control = exactly)
mixed <- glm(bad ~ telephone * housing + age + duration_months, binomial, d, control = exactly)
trial <- list(
  overall = risks(main, d), rent = risks(mixed, d[d$housing == "rent", ]),
  p_interaction = car::Anova(mixed, type = 3, test.statistic = "Wald")["telephone:housing", 3]
)

long <- d$duration_months >= 24
large <- d$amount >= 4000
paired <- function(rows) p(mcnemar.test(table(long[rows], large[rows])))
few <- which(d$bad == 1)[1:40]
diagnostic <- list(
  sensitivity = as.numeric(prop.test(sum(long[d$bad == 1]), 300, correct = FALSE)$conf.int),
  mcnemar = c(paired(d$bad == 1), paired(d$bad == 0)),
  exact = p(binom.test(sum(long[few] & !large[few]), sum(long[few] != large[few])))
)

lower <- function(test) na.omit(as.vector(test$p.value)) |> as.numeric()
d$home <- factor(as.character(d$housing))
pairs_of <- combn(levels(d$home), 2, simplify = FALSE)
birds <- subset(read.csv("examples/penguins.csv"), species != "gentoo")
table1 <- list(
  levels = levels(d$home),
  ranks = lower(pairwise.wilcox.test(d$duration_months, d$home)),
  means = lower(pairwise.t.test(d$age, d$home, pool.sd = FALSE)),
  counts = p.adjust(sapply(pairs_of, function(two) {
    with(droplevels(d[d$home %in% two, ]), p(chisq.test(risk, home, correct = FALSE)))
  })),
  shapiro = sapply(split(birds[2:5], birds$species),
    function(group) sapply(group, function(x) p(shapiro.test(x)))) |> apply(1, min) |> as.list()
)

dd <- datadist(d); options(datadist = "dd")
fit <- lrm(bad ~ age + duration_months + housing, d, eps = 1e-10)
drawn <- nomogram(fit, age = c(19, 50, 75), duration_months = c(4, 40, 72))
points <- list(age = drawn$age$points, duration = drawn$duration_months$points,
  housing = as.list(setNames(drawn$housing$points, drawn$housing$housing)))

figures <- list(matched = matched, thesis = thesis, trial = trial, diagnostic = diagnostic, table1 = table1, nomogram = points)
write_json(figures, "tests/reference/clinical.json", digits = 10, auto_unbox = TRUE)
