"""Name a format that is not read, and say how to export it."""

from pathlib import Path

_IN_PANDAS = "Read it with pandas, and export it as CSV or Parquet"
_UNPACK = "Unpack it, and name the CSV or other file in it"
# The suffixes, the format, and the way out.
FORMATS = [
    (".sav .zsav .por", "an SPSS file", "In SPSS, choose File > Export > CSV Data"),
    (".dta", "a Stata file", "In Stata, write a CSV file with: export delimited using data.csv"),
    (".rds .rda .rdata", "an R file", 'In R, write a CSV file with: write.csv(x, "data.csv")'),
    (".sas7bdat .xpt", "a SAS file", "In SAS, write a CSV file with PROC EXPORT and DBMS=CSV"),
    (".jmp .mtw .mpx .numbers", "a file of JMP, Minitab or Numbers", "Export it from there as CSV"),
    (".pkl .pickle .joblib", "a pickle, which could run code", "Export it as CSV, Parquet or .npy"),
    (".pt .pth .safetensors", "a file of tensors", "Write the tensor with numpy.save, or export it as CSV"),
    (".h5 .hdf5 .loom .nc .h5seurat .h5mu", "an HDF5 file", "Export the matrix as CSV, .npy or .h5ad"),
    (".zarr", "a Zarr store", "Export the matrix as CSV, .npy or .h5ad"),
    (".mtx", "a Matrix Market file", "Write scipy.io.mmread(path).tocsr() with scipy.sparse.save_npz"),
    (".biom .qza", "a file of BIOM or QIIME", "Export it as text, like CSV, with: biom convert --to-tsv"),
    (".orc .avro .xml", "a file of ORC, Avro or XML", _IN_PANDAS),
    (".db .sqlite .sqlite3 .duckdb .mdb .accdb", "a database", "Export the table as CSV or Parquet"),
    (".zip .tar .7z .rar .bz2 .xz .zst", "an archive", _UNPACK),
]
ALSO_TEXT = (".dta", ".sav", ".db")  # people give these to text files too


def refuse_other_format(path: Path) -> None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in ALSO_TEXT and path.is_file():
        with path.open("rb") as file:
            if b"\0" not in file.read(4096):
                return
    for suffixes, kind, remedy in FORMATS:
        if suffix in suffixes.split():
            raise ValueError(f"{path} is {kind}. That format is not read. {remedy}.")
