"""Wrote cells.h5ad, with anndata. The tests read it without."""

import anndata
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

y = np.repeat([0, 1, 2], 20)
X = np.random.default_rng(0).normal(size=(60, 2)) + 4 * y[:, None]
obs = pd.DataFrame(
    {
        "leiden": pd.Categorical(y.astype(str)),
        "leiden_coarse": y // 2,
        "kind": pd.Categorical(np.array(["T", "B", "NK"])[y]),
        "unfinished": pd.Categorical([None, *y[1:].astype(str)]),
        "nullable": pd.array(y, dtype="Int64"),
        "mito": X[:, 0] / 100,
    },
    index=[f"cell{row:02}" for row in range(60)],
)
cells = anndata.AnnData(csr_matrix(X > 4, dtype="f4"), obs, obsm={"X_pca": X, "X_umap": X[::-1].copy()})
cells.write_h5ad("cells.h5ad")
