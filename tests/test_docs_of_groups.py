"""The commands and the AnnData example on the pages of groups and of single cells."""

import shlex
import shutil
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from command import run
from test_docs import ROOT, blocks


class AnnData:
    X = obs = obsm = None
    layers = ()


def run_command(page):
    return run(shlex.split(blocks(page, "sh"))[1:]).stdout


@pytest.fixture
def cells():
    """The page's names, with an AnnData of its cells in which X_harmony has lost the donor's shift."""
    names, adata = {}, AnnData()
    exec(blocks("docs/single-cell.md", "python"), names)
    pca, cell_type = names["pca"], names["cell_type"]
    adata.obsm = {"X_pca": pca, "X_harmony": pca * (np.arange(10) != 3)}
    columns = {"leiden_low": cell_type == "B", "leiden_high": cell_type, "cell_type": cell_type}
    adata.obs = pd.DataFrame(columns | {"donor": names["donor"]}, [f"cell{row}" for row in range(600)])
    return names | {"adata": adata}


def test_the_ecologists_command_prints_the_same_test(in_scratch_folder):
    shutil.copytree(ROOT / "examples", "examples")
    assert blocks("docs/groups.md", "text") in run_command("docs/groups.md")


def test_the_example_with_an_anndata(cells, capsys, in_scratch_folder):
    capsys.readouterr()
    exec(blocks("docs/single-cell.md", "py"), cells)
    before, after = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert before < 0.8 < 0.9 < after
    assert cells["adata"].obs["ilisi"].between(0, 1).all()
    assert cells["best"] == "leiden_high"
    assert cells["adata"].obs["fit"].mean() > 0.5


def test_the_command_for_cells(cells, in_scratch_folder):
    with pytest.importorskip("h5py").File("cells.h5ad", "w") as file:
        obs = cells["adata"].obs[["cell_type", "donor"]]
        file["obsm/X_harmony"] = cells["adata"].obsm["X_harmony"]
        for name, column in chain(obs.items(), [("_index", obs.index)]):
            file[f"obs/{name}"] = np.array(column, "S")
        file["obs"].attrs.update({"_index": "_index", "column-order": list(obs)})
    assert "cell_type: Batch mixing: 600 rows, 3 clusters, 2 batches" in run_command("docs/single-cell.md")
