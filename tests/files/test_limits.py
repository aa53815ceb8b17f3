"""Small files that expand to far more: each ends with its scores, or a line that names the limit."""

import gzip
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from command import CLEAN, FRAME, error_of, save, scores
from hard_inputs import BASE, assert_scores, y
from pyarrow import parquet
from scipy import io, sparse

from gpu_clustereval.files.formats import sizes
from gpu_clustereval.files.formats.text import decoding

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the memory for a sheet")
EXPANDS = "expands past the limit of 250 times its size"


@pytest.fixture
def small_allowance(monkeypatch):
    for module in (decoding, sizes):
        monkeypatch.setattr(module, "EXPANSION_ALLOWANCE", 10**6)


@pytest.mark.usefixtures("small_allowance")
def test_gzip_is_limited_by_how_far_it_expands_and_not_by_its_size():
    notes = [np.random.default_rng(row).bytes(20_000).hex() for row in range(60)]
    save(gzip.compress(FRAME.assign(note=notes).to_csv().encode()), "large.gz")
    assert_scores(scores("large.gz --labels group"), **BASE)
    for rows in (b"1.5,2.5,0\n" * 10**6, b"\n" * 10**5):
        save(gzip.compress(CLEAN.encode() + rows), "small.gz")
        assert EXPANDS in error_of("small.gz --labels group")


@pytest.mark.usefixtures("small_allowance")
def test_other_compressed_files():
    np.save("y.npy", y)
    io.savemat("zeros.mat", {"X": np.zeros((10**6, 2))}, do_compression=True)
    sparse.save_npz("zeros.npz", sparse.csr_array((10**6, 2)))
    parquet.write_table(pa.table({"x": np.zeros(10**6)}), "zeros.parquet")
    parquet.write_table(pa.table({"text": ["a" * 10**4] * 1000}), "texts.parquet")
    attributes = "".join(f"@attribute a{at} real\n" for at in range(2000))
    save(f"@relation wide\n{attributes}@data\n" + "{}\n" * 5000, "zeros.arff")
    for name in ("zeros.mat", "zeros.npz", "zeros.parquet", "texts.parquet", "zeros.arff"):
        assert EXPANDS in error_of(f"{name} --labels y.npy")


def test_rows_that_are_only_declared():
    np.save("y.npy", y)
    sparse.save_npz("x.npz", sparse.coo_array((10**8, 2)))
    assert EXPANDS in error_of("x.npz --labels y.npy")
    with pytest.importorskip("h5py").File("x.h5ad", "w") as file:
        file.create_dataset("X", (10**8, 2), "f8", chunks=True)
        file.create_dataset("obs/_index", (10**8,), "i8", chunks=True)
        file["obs"].attrs["_index"] = "_index"
    assert EXPANDS in error_of("x.h5ad --labels y.npy")


@pytest.mark.parametrize("shape", [(10**30,), (10**15, 10**15), (10**12, 2)])
def test_a_shape_that_no_file_holds(shape):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    assert "x.npy is not a whole .npy file" in error_of("x.npy --labels x.npy")


@pytest.mark.parametrize(
    ("text", "message"),
    [("a" * 17_000_000, "16 MB"), ("0," * 10**6 + "0", "1,000,000")],
    ids=["long", "wide"],
)
def test_rows_of_text(text, message):
    save(text)
    assert message in error_of("data.csv --labels 1")


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("words", ["ACGT", 'It\'s "so", I said; twice. ', "A line\nand another. "])
def test_a_first_column_of_long_texts(separator, words):
    texts = [words * (30_000 // len(words) + 50 * row) for row in range(60)]
    FRAME.assign(text=texts).iloc[:, ::-1].to_csv("data.csv", sep=separator, index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)


@pytest.mark.parametrize("cell", ["XFD1048576", pytest.param("CQ1048576", marks=on_linux)])
def test_a_far_cell_blocks_only_its_own_sheet(cell):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter("data.xlsx", engine="openpyxl") as book:
        for name in ("Notes", "Data"):
            (FRAME if name == "Data" else FRAME[:0].add_prefix("old ")).to_excel(
                book, sheet_name=name, index=False
            )
        book.sheets["Notes"][cell] = 1
    assert_scores(scores("data.xlsx --labels group"), **BASE)
    assert "limit of 512 MB" in error_of("data.xlsx --labels group --sheet Notes")


@on_linux
def test_a_long_text_that_many_cells_share():
    pytest.importorskip("openpyxl")
    FRAME.to_excel("plain.xlsx", engine="openpyxl")
    rows = "".join(f'<row r="{row}"><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, 8001))
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{'a' * 10**6}</t></si></sst>",
    }
    with ZipFile("plain.xlsx") as plain, ZipFile("data.xlsx", "w", ZIP_DEFLATED) as book:
        for name, content in ({name: plain.read(name) for name in plain.namelist()} | parts).items():
            book.writestr(name, content)
    assert "limit of 512 MB" in error_of("data.xlsx --labels group")
