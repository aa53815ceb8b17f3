# Writes gower.csv, a synthetic mixed table, and gower_daisy.csv, its rows' silhouettes from cluster::daisy.
library(cluster)
set.seed(1)
n <- 90
label <- sample(4, n, TRUE, c(8, 5, 4, 1))
blank <- function(x) replace(x, runif(n) < 0.15, NA)
table <- data.frame(
  age = round(30 + 8 * label + rnorm(n, sd = 9)),
  spend = blank(round(exp(label / 2 + rnorm(n)), 2)),
  level = 7,
  plan = factor(blank(c("basic", "family", "prepaid")[(label + rbinom(n, 1, 0.2)) %% 3 + 1])),
  area = factor(sample(c("north", "south", "east", "west"), n, TRUE)),
  rank = ordered(blank(sample(c("low", "fair", "top"), n, TRUE)), c("none", "low", "fair", "good", "top")),
  app = blank(runif(n) < label / 5),
  claim = runif(n) < 0.2
)
write.csv(cbind(table, label), "gower.csv", row.names = FALSE, quote = FALSE, na = "")
widths <- function(columns, ...) {
  sprintf("%.17g", silhouette(label, daisy(table[columns], "gower", ...))[, "sil_width"])
}
found <- data.frame(
  complete = widths(c("age", "level", "area", "claim"), type = list(symm = "claim")),
  blanks = widths(names(table), type = list(symm = c("app", "claim"))),
  asymmetric = widths(names(table), type = list(asymm = c("app", "claim"))),
  weighted = widths(names(table), type = list(symm = "app", asymm = "claim"), weights = c(2, 0.3, 1, 5, 0, 1, 1, 2))
)
write.csv(found, "gower_daisy.csv", row.names = FALSE, quote = FALSE)
