# Writes selection_points.csv, selection_gap.csv and selection_stability.csv. Run it in this folder.
library(cluster)
library(fpc)
set.seed(1)

blobs <- function(centres, size) {
  centres[rep(seq_len(nrow(centres)), each = size), ] + rnorm(nrow(centres) * size * 3)
}
turn <- qr.Q(qr(matrix(rnorm(9), 3)))  # so that the principal axes are not the columns
cases <- lapply(list(
  gaussian = matrix(rnorm(180), 60) %*% diag(c(4, 1, 1)),
  uniform = matrix(runif(180), 60) * 3,
  three_blobs = blobs(rbind(c(0, 0, 0), c(9, 0, 0), c(20, 16, 0)), 20),
  four_blobs = blobs(rbind(c(0, 0, 0), c(0, 9, 0), c(30, 0, 0), c(30, 4, 16)), 15)
), function(x) round(x %*% turn + 10, 3))
ward <- function(x, k) list(cluster = cutree(hclust(dist(x), "ward.D2"), k))

save_cases <- function(name, rows_of) {
  tables <- lapply(names(cases), function(case) data.frame(case, rows_of(cases[[case]])))
  write.csv(do.call(rbind, tables), paste0("selection_", name, ".csv"), quote = FALSE, row.names = FALSE)
}
save_cases("points", identity)
save_cases("gap", function(x) {
  table <- clusGap(x, ward, K.max = 6, B = 2000, d.power = 2, spaceH0 = "scaledPCA", verbose = FALSE)$Tab
  data.frame(k = 1:6, table, best_k = maxSE(table[, "gap"], table[, "SE.sim"], "Tibs2001SEmax"))
})
save_cases("stability", function(x) {
  boot <- clusterboot(x, B = 2000, bootmethod = "boot", multipleboot = FALSE, count = FALSE,
                      clustermethod = hclustCBI, method = "ward.D2", k = 4, scaling = FALSE)
  data.frame(first_row = match(1:4, boot$partition) - 1, size = tabulate(boot$partition),
             jaccard = boot$bootmean, sd = apply(boot$bootresult, 1, sd), dissolved = boot$bootbrd / 2000)
})
