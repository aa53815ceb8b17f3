# Wrote groups.json and groups_permutations.csv, with vegan. Run it in this folder.
library(vegan)
set.seed(1)
plots <- read.csv("../../examples/meadows.csv")[-c(1, 2, 16, 35), ] # unequal groups and strata
species <- plots[, -(1:3)]
group <- factor(plots$management)
site <- factor(plots$site)
designs <- list(free = how(), strata = how(blocks = site))
shuffles <- lapply(designs, function(design) unclass(shuffleSet(nrow(plots), 199, design)))
write.table(do.call(rbind, shuffles) - 1, "groups_permutations.csv", sep = ",", row.names = FALSE, col.names = FALSE)

both <- function(distances, group, permutations, adjust = TRUE) {
  location <- adonis2(distances ~ group, permutations = permutations)
  spread <- betadisper(distances, group, type = "centroid", bias.adjust = adjust)
  dispersion <- permutest(spread, permutations = permutations)$tab
  sprintf(
    '{"statistic": %.17g, "r_squared": %.17g, "p_value": %.17g, "dispersion_statistic": %.17g, "dispersion_p_value": %.17g, "dispersions": [%s]}',
    location$F[1], location$R2[1], location$`Pr(>F)`[1], dispersion$F[1], dispersion$`Pr(>F)`[1],
    toString(sprintf("%.17g", spread$group.distances))
  )
}
cases <- list()
for (method in c("bray", "euclidean", "manhattan")) for (design in names(designs)) {
  cases[[paste(method, design)]] <- both(vegdist(species, method), group, shuffles[[design]])
}
cases$unadjusted <- both(vegdist(species), group, shuffles$free, adjust = FALSE)
for (pair in combn(levels(group), 2, simplify = FALSE)) {
  kept <- group %in% pair
  design <- how(blocks = site[kept], nperm = 9999)
  cases[[paste(pair, collapse = " ")]] <- both(vegdist(species[kept, ]), droplevels(group[kept]), design)
}
negative <- dist(c(0, 1, 2, 2.2, 5, 6, 8, 11))^2 # no points have these distances
cases$negative <- suppressWarnings(both(negative, factor(rep(1:2, each = 4)), 9999))
writeLines(c("{", paste0(' "', names(cases), '": ', cases, collapse = ",\n"), "}"), "groups.json")
