"""Wrote mixing.csv and mixing.json, with scib-metrics in float64 and with exact neighbours."""

import json
from pathlib import Path

import jax
import numpy as np
import scib_metrics as peer
from scib_metrics.nearest_neighbors import NeighborsResults
from sklearn.neighbors import NearestNeighbors

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(0)
kind = np.repeat(range(5), [110, 70, 37, 20, 3])
batch = rng.choice(3, len(kind), p=[0.5, 0.3, 0.2])
batch[kind == 2] = [0] * 20 + [1] * 16 + [2]  # a batch of one cell
batch[kind == 3], batch[kind == 4] = 1, [0, 1, 2]  # neither has a silhouette
X = rng.normal(size=(len(kind), 4)) + 2 * rng.normal(size=(5, 4))[kind]
X = (X + rng.normal(size=(3, 4))[batch] * (kind[:, None] == 1)).round(5)
np.savetxt("mixing.csv", np.c_[X, kind, batch], "%.7g", ",", header="a,b,c,d,kind,batch", comments="")

distances, indices = NearestNeighbors(n_neighbors=90).fit(X).kneighbors(X)
neighbours = NeighborsResults(indices=indices, distances=distances)
lisi = np.asarray(peer.lisi_knn(neighbours, batch))
found = {
    "ilisi": [peer.ilisi_knn(neighbours, batch), *((np.median(lisi[kind == at]) - 1) / 2 for at in range(5))]
}
for name, score in {"batch_silhouette": peer.silhouette_batch, "bras": peer.bras}.items():
    each = [score(X[kind == at], kind[kind == at], batch[kind == at]) for at in range(3)]
    found[name] = [score(X, kind, batch), *each, np.nan, np.nan]
values = {
    name: {"overall": float(each[0]), "clusters": list(map(float, each[1:]))} for name, each in found.items()
}
Path("mixing.json").write_text(json.dumps(values, indent=1) + "\n")
