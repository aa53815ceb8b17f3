# Times fpc::cluster.stats, with dist, for catalogue.py. Prints the seconds, then each value under our name.
# The argument is a CSV file of points whose last column holds labels from 1.
rows <- as.matrix(read.csv(commandArgs(trailingOnly = TRUE)[1], header = FALSE))
points <- rows[, -ncol(rows)]
labels <- as.integer(rows[, ncol(rows)])
invisible(lapply(c("fpc", "cluster"), loadNamespace))

seconds <- system.time(found <- fpc::cluster.stats(dist(points), labels))[["elapsed"]]

shared <- c(
  silhouette = "avg.silwidth", calinski_harabasz = "ch", sse = "within.cluster.ss",
  dunn = "dunn", gdi32 = "dunn2", min_separation = "min.separation", max_diameter = "max.diameter",
  average_within = "average.within", average_between = "average.between", wb_ratio = "wb.ratio",
  pearson_gamma = "pearsongamma", separation_index = "sindex", widest_gap = "widestgap"
)
cat(sprintf("%s %.17g\n", c("seconds", names(shared)), c(seconds, unlist(found[shared]))), sep = "")
