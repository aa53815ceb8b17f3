# Prints the seconds that cluster::daisy and silhouette take on a table whose last column holds labels, and the score.
library(cluster)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
last <- ncol(table)
seconds <- system.time(widths <- silhouette(table[[last]], daisy(table[-last], "gower")))[["elapsed"]]
cat(sprintf("%.17g %.17g\n", seconds, mean(widths[, "sil_width"])))
