# Wrote weighted.json: WeightedCluster's scores of wine.csv under two sets of weights.
library(WeightedCluster)

wine <- read.csv("wine.csv")
labels <- wine[[ncol(wine)]]
distances <- dist(wine[-ncol(wine)])
rows <- seq_along(labels) - 1
listed <- function(values) paste0("[", paste(sprintf("%.17g", values), collapse = ", "), "]")
scored <- function(weights, measure) {
  quality <- wcClusterQuality(distances, labels, weights = weights)$stats
  widths <- wcSilhouetteObs(distances, labels, weights = weights, measure = measure)
  sprintf(
    '{"silhouette": %.17g, "calinski_harabasz": %.17g, "r_squared": %.17g, "rows": %s}',
    quality[[measure]], quality[["CHsq"]], quality[["R2sq"]], listed(widths)
  )
}
fractions <- 0.25 + (rows * 37) %% 11 / 3
writeLines(
  c("{", paste0('"counts": ', scored(1 + rows %% 5, "ASW"), ","),
    paste0('"sample_weight": ', scored(fractions / mean(fractions), "ASWw")), "}"),
  "weighted.json"
)
