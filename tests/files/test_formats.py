"""Tables and distances as other programs and public collections write them."""

import gzip
from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from command import CLEAN, FRAME, error_of, run, save, scores
from hard_inputs import BASE, D, X, assert_scores, y
from pyarrow import parquet
from scipy import io, sparse
from scipy.spatial.distance import pdist

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
NAMES = [f"s{row}" for row in range(60)]
SHUFFLE = np.random.default_rng(0).permutation(60)
ROWS = [(*point, label) for point, label in zip(X.tolist(), y.tolist(), strict=True)]
PRECOMPUTED = "--metric precomputed --indices silhouette"


def lines(form, rows=ROWS):
    return "".join(form.format(*row, n=number) + "\n" for number, row in enumerate(rows, 1))


def with_line(text, place, line):
    parts = text.splitlines(keepends=True)
    return "".join([*parts[:place], line + "\n", *parts[place:]])


def cases(**texts):
    return [pytest.param(text, id=name) for name, text in texts.items()]


def assert_base(arguments):
    assert_scores(scores(arguments), **BASE)


@pytest.mark.parametrize(
    "text",
    cases(
        right_aligned=lines("{:24} {:24} {:3}"),
        left_aligned=lines("{:<24} {:<24} {:<3}"),
        trailing_blank=lines("{} {} {} "),
        fortran=lines("  {:.16E}  {:.16E}  {}"),
        some_double_tabs=lines("{}\t{}\t{}", ROWS[:30]) + lines("{}\t\t{}\t\t{}", ROWS[30:]),
        spaces_and_tabs=lines("{}   {}\t{}"),
        numbers_in_a_text=lines("v1.5 2020 ed\t{0}\t{2}\t{1}"),
        tabs_then_spaces=lines("{}\t{}\t{}", ROWS[:40]) + lines("{} {} {}", ROWS[40:]),
        quoted_names=lines('{:24}   {:24}   {}\t"ford torino {n}"'),
        names_with_spaces=lines("{:24}  {:24}  {}  Oslo", ROWS[:30])
        + lines("{}  {}  {}  New York", ROWS[30:]),
        decimal_commas=lines("{:24} {:24} {:3}").replace(".", ","),
        carriage_returns="# made up\r" + lines("{:24} {:24} {:3}").replace("\n", "\r") + "# end\r",
        comments="# three groups\n#\n% x, y and label: 60 rows\n"
        + lines("{},{},{}")
        + "# end, at last, here",
        comment_between=with_line(lines("{} {} {}"), 20, "## Group: second"),
        indented_comment=with_line(lines("{} {} {}"), 20, "   # the second group begins"),
        row_put_aside=with_line(with_line(lines("{},{},{}"), 20, "#99.5,99.5,0"), 9, "# 99.5,99.5,0"),
        long_preamble="% it's a \"remark\n" * 300 + lines("{}\t{}\t{}"),
        remark_of_three_words="# three made-up groups\n" + lines("{} {} {}"),
        utf16=("# größe\n" + lines("{:24} {:24} {:3}")).encode("utf-16"),
    ),
)
def test_tables_without_a_header(text):
    save(text)
    assert_base("data.csv --labels 3")


@pytest.mark.parametrize(
    "text",
    cases(
        to_string=FRAME.to_string(float_format=str),
        r_print=FRAME.set_axis(NAMES).to_string(float_format=str),
        spaces_in_the_header=f"{'sepal length':>24}  {'sepal width':>24}  group\n"
        + lines("{:24}  {:24}  {:5}"),
        double_tabs="x\ty\tgroup\n" + lines("{}\t\t{}\t{}"),
        write_table='"x" "y" "group"\n' + lines('"{n}" {} {} {}'),
        comments_above="# made up, by a program, today\n# a,b,c\n" + CLEAN,
        savetxt_two_lines="# three made-up groups\n# x y group\n" + lines("{} {} {}"),
        savetxt_other_separator="# x, y, group\n" + lines("{} {} {}"),
        savetxt_years="# 2019,2020,group\n" + lines("{},{},{}"),
        savetxt_tabs="# x y group\n" + lines("{}\t{}\t{}"),
        savetxt_glued="#x,y,group\n" + lines("{},{},{}"),
        qiime="# from a table\n#SampleID\tx\ty\tgroup\n#q2:types\tnumeric\tnumeric\tcategorical\n"
        + lines("s{n}\t{}\t{}\t{}"),
        hash_for_a_name="#,x,y,group\n" + lines("{n},{},{},{}"),
        percent_in_a_name="% fat,y,group\n" + lines("{},{},{}"),
        ids_with_a_hash="id,x,y,group\n" + lines("#{n},{},{},{}"),
        some_hashtags="tag,x,y,group\n"
        + lines("#a{n},{},{},{}", ROWS[:30])
        + lines("b{n},{},{},{}", ROWS[30:]),
        heading_in_a_cell=FRAME.assign(note="first\n# heading").to_csv(index=False),
        blank_cells_in_tabs=FRAME.assign(note=["", "a b"] * 30).iloc[:, [3, 0, 1, 2]].to_csv(sep="\t"),
        blank_cells_in_spaces=FRAME.assign(note=["", "a"] * 30)
        .iloc[:, [0, 3, 1, 2]]
        .to_csv(sep=" ", index=False),
        full_width=CLEAN.translate({ord(each): ord(each) + 0xFEE0 for each in "0123456789.-"}),
        typeset_thousands=(FRAME - [9999, 0, 0])
        .to_csv(index=False, sep=";", decimal=",")
        .replace("\n-9", "\n\u22129\u00a0"),
        some_full_width=CLEAN.replace("2", "\uff12", 100),
        orange="x\ty\tscore\tname\tgroup\nc\tcontinuous\tc\tstring\t0 1 2\n\t\tignore\tmeta\tclass\n"
        + lines("{0}\t{1}\t{0}\t{n}\t{2}"),
        orange_without_flags="x\ty\tgroup\nc\tc\td\n\t\t\n" + lines("{}\t{}\t{}"),
        orange_short_flags="group\tx\ty\nd\tc\tc\nclass\n" + lines("{2}\t{0}\t{1}"),
        savetxt_row_names="# x y group\n" + lines("{n} {} {} {}"),
        orange_with_a_note="x\ty\tgroup\tnote\nc\tc\td\tok\n\t\t\t\n\t\tclass\tok\n"
        + lines("{}\t{}\t{}\tok"),
        orange_prefixes="C#x,y,mC#score,cD#group\n" + lines("{0},{1},{0},{2}"),
        lrn="# made up\n% 60\n% 5\n% 9\t1\t1\t0\t3\n% Key\tx\ty\tspare\tgroup\n"
        + lines("{n}\t{0}\t{1}\t{0}\t{2}"),
    ),
)
def test_tables_with_a_header(text):
    save(text)
    assert_base("data.csv --labels group")


@pytest.mark.parametrize("separator", " \t")
def test_a_run_of_blanks_far_into_the_file(separator):
    form = separator.join(["{}"] * 3)
    save(lines(form, ROWS * 2) + lines(form.replace(separator, 2 * separator)))
    assert scores("data.csv --labels 3")["davies_bouldin"] == pytest.approx(BASE["davies_bouldin"], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# note\n" + with_line(lines("{:24} {:24} {:3}"), 9, "   1.5     0"), "line 11: there are fewer"),
        ("# note\n\n" + with_line(lines("{}\t{}\t{}"), 9, "1.5\t\t0"), "line 12, column '2': ''"),
        (with_line(lines("{},{},{}"), 9, "1.5,?,0"), "line 10, column '2': '?'"),
        (with_line(lines("{},{},{}"), 9, "#DIV/0!,1.5,0"), "'#DIV/0!' is a spreadsheet's error"),
        (with_line(lines("s{n},{0},{2}"), 9, "# 1 fan,1.5,0"), "line 10 may be a comment or a row"),
        ("0\n" + lines("{}"), "--header or --no-header"),
    ],
    ids=lambda value: value[-20:],
)
def test_messages_name_the_line_and_the_cause(text, message):
    save(text)
    assert message in error_of("data.csv --labels 3")


def test_letters_are_not_taken_for_the_types_of_orange():
    save("p,q,group\nc,d,s\nc,c,s\nd,d,t\nd,c,t\n")
    assert "4 rows" in run("score data.csv --labels group --metric hamming --keep p").stdout


@pytest.mark.parametrize("units", ["cm,kg,", "s,t,", "[cm],-,-", "(mg/l),,"])
@pytest.mark.parametrize("labels", ["group", "gr*"])
def test_a_row_of_units(units, labels):
    save(with_line(CLEAN, 1, units))
    assert "line 2 looks like a row of units" in error_of(f"data.csv --labels {labels}")


@pytest.mark.parametrize(
    "text",
    cases(
        pandas=pd.Series(y).to_csv(index=False),
        pandas_words=pd.Series(np.array(list("abc"))[y]).to_csv(index=False),
        comments="# cluster\n# from k-means\n" + lines("{2}"),
        indented=lines("{2:5}"),
        colours=lines("#ff000{2}"),
        cls="% 60\n" + lines("{n}\t{2}"),
        aligned_with_numbers=lines("{n:4} {2:4}"),
        partition="VQ PARTITIONING 2.0\n3\n60\nmade up\n" + "-" * 37 + "\n" + lines("{2}"),
        qiime="#SampleID\tsite\n#q2:types\tcategorical\n# a remark\n" + lines("s{n}\tsite {2}"),
    ),
)
def test_files_of_labels(text):
    save(lines("{} {}"))
    save(text, "labels.txt")
    assert_base("data.csv --labels labels.txt")


ARFF = "% it's made up\n@RELATION 'a b'\n\n@attribute 'größe in cm' REAL\n@ATTRIBUTE\ty\tnumeric\n"


@pytest.mark.parametrize(
    "text",
    cases(
        plain=ARFF + "@attribute group {0,1,2}\n@data\n" + lines("{},{},{}") + "%\n%\n",
        blanks=ARFF + "@attribute group{0, 1, 2}\n@DATA\n\n" + lines("{}\t{} {}"),
        strings=ARFF
        + "@attribute name string\n@attribute day date 'yyyy-MM'\n"
        + "@attribute group {'é 0','é 1','é 2'}\n@data\n"
        + lines('{}, {}, \'Bob\\\'s "5%", {n}\', ?, "é {}" % a remark'),
        sparse=ARFF
        + "@attribute group {0,1,2}\n@data\n"
        + lines("{{0 {}, 1 {}, 2 {}}}").replace(", 2 0}", "}"),
        loose=ARFF + "@attribute z real\n@attribute group {a 0,a 1,a 2}\n@data\n" + lines("{},{},? ,a {},"),
        gzipped=gzip.compress((ARFF + "@attribute group integer\n@data\n" + lines("{},{},{}")).encode()),
    ),
)
def test_arff(text):
    save(text, "data.arff")
    assert_base("data.arff --labels group")


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,2,?", "line 68, column 'group': ''"), ("1,2", "line 68: there are 2 values"), ("{9 1}", "line 68")],
)
def test_bad_arff(row, message):
    save(ARFF + "@attribute group {a0,a1,a2}\n@data\n" + lines("{},{},a{}") + row, "data.arff")
    assert message in error_of("data.arff --labels group")


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"fea": X, "gnd": y, "k": 3, "about": "made up"}, "--labels gnd"),
        ({"fea": X.T, "gnd": y[:, None].astype(np.uint8)}, "--labels gnd"),
        ({"fea": sparse.csc_array(X), "gnd": y}, "--labels gnd"),
        ({"fea": X, "gnd": np.array(list("abc"), object)[y]}, "--labels gnd"),
        ({"X": X, "centres": X[:3], "y": y}, "--use x --labels data.mat:y"),
        ({"data": np.c_[X, y]}, "--labels 3"),
    ],
)
def test_matlab(variables, options):
    io.savemat("data.mat", variables, do_compression=True)
    assert_base(f"data.mat {options}")


def test_matlab_distances_and_refusals():
    io.savemat("data.mat", {"d": pdist(X), "y": y})
    assert "--use. It has: d, y" in error_of(f"data.mat --labels y {PRECOMPUTED}")
    assert_scores(scores(f"data.mat --labels y --use d {PRECOMPUTED}"), silhouette=BASE["silhouette"])
    save(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + bytes(400), "new.mat")
    assert "-v7" in error_of("new.mat --labels y")
    save(CLEAN, "text.mat")
    assert "cannot be read as a MATLAB file" in error_of("text.mat --labels y")


def triangle(part, names=NAMES, separator="\t", fill=None):
    """The 0 after a part's name stands for the diagonal."""
    lower = np.tri(60, k=0 if part.endswith("0") else -1, dtype=bool)
    keep = {"square": np.ones_like(lower), "lower": lower, "upper": lower.T}[part.rstrip("0")]
    cells = [
        [str(value) if kept else fill for value, kept in zip(*each, strict=True) if kept or fill is not None]
        for each in zip(D, keep, strict=True)
    ]
    return "".join(separator.join(list(names[at : at + 1]) + row) + "\n" for at, row in enumerate(cells))


def wrapped(text):
    rows = [line.split("\t") for line in text.splitlines()]
    return "".join(
        f"{name:10}" + "\n ".join(" ".join(rest[at : at + 7]) for at in range(0, len(rest), 7)) + "\n"
        for name, *rest in rows
    )


def pairs(chosen, form="{} {} {}", names=NAMES):
    return lines(form, [(names[one], names[other], D[one, other]) for one, other in chosen])


UPPER = list(combinations(range(60), 2))
PARTS = ["lower", "lower0", "upper", "upper0"]


@pytest.mark.parametrize(
    "text",
    cases(
        **{f"phylip_{part}": "   60\n" + triangle(part) for part in ["square", *PARTS]},
        **{f"numbered_{part}": "60\n" + triangle(part, list(map(str, range(60))), " ") for part in PARTS},
        **{f"named_{part}": triangle(part, separator=",") for part in PARTS},
        **{f"bare_{part}": triangle(part, [], " ") for part in PARTS},
        **{
            f"padded_{part}": ",".join(["", *NAMES]) + "\n" + triangle(part, NAMES, ",", "NA")
            for part in PARTS
        },
        r_dist=pd.DataFrame(D, NAMES, NAMES).where(np.tri(60, k=-1) > 0).iloc[1:, :-1].to_csv(),
        stacked=pd.DataFrame(D, NAMES, NAMES).stack().to_csv(),
        counted_bare_square="60\n" + triangle("square", [], " "),
        counted_bare_lower="60\n" + triangle("lower", [], " "),
        wrapped_square="   60\n" + wrapped(triangle("square")),
        wrapped_lower="   60\n" + wrapped(triangle("lower")),
        names_with_spaces="60\n" + triangle("lower", [f"Sample {row}" for row in range(60)], " "),
        decimal_commas=triangle("lower0", NAMES, ";", "").replace(".", ","),
        comments="# distances\n60\n" + triangle("lower"),
        upper_pairs=pairs(UPPER),
        mothur_pairs=pairs((row, other) for row in range(60) for other in range(row)),
        melted=',"Var1","Var2","value"\n'
        + pairs((pair[::-1] for pair in product(range(60), repeat=2)), "{n},{},{},{}"),
        pairs_with_a_diagonal="from\tto\tdistance\n"
        + pairs(sorted([*UPPER, *zip(*[range(60)] * 2, strict=True)]), "{}\t{}\t{}"),
        numbered_pairs=pairs(np.random.default_rng(0).permutation(UPPER), names=range(1, 61)),
    ),
)
def test_distances(text):
    save(text, "d.dist")
    pd.Series(y).to_csv("labels.csv", index=False)
    assert_scores(scores(f"d.dist --labels labels.csv {PRECOMPUTED}"), silhouette=BASE["silhouette"])


@pytest.mark.parametrize(
    "text",
    cases(triangle="60\n" + triangle("lower"), pairs=pairs(np.random.default_rng(0).permutation(UPPER))),
)
def test_labels_are_joined_to_the_names_of_triangles_and_pairs(text):
    save(text, "d.dist")
    pd.DataFrame({"group": NAMES, "treatment": y}).iloc[SHUFFLE].to_csv("l.design", sep="\t", index=False)
    assert_scores(scores(f"d.dist --labels l.design {PRECOMPUTED}"), silhouette=BASE["silhouette"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pairs(UPPER[:70] + UPPER[71:]), "lacks 1 of the pairs of its 60 names, such as 's1' and 's13'"),
        (pairs(UPPER[:-1]), "such as 's58' and 's59'"),
        (pairs(UPPER) + "s1 s0 99.5\n", "line 1771, column '3': '99.5' differs"),
        (pairs(UPPER) + "s1 s1 1.0\n", "is not 0"),
        (pairs(UPPER, "{} {} {} 0.05"), "takes three columns"),
        (pairs(np.random.default_rng(0).permutation(UPPER)), "do not show the order"),
        ("61\n" + triangle("lower"), "announces 61 rows of distances, but has 60"),
        ("60\n" + triangle("lower").replace(f"\t{D[9, 3]}", ""), "line 11: the row has too few"),
        ("60\n" + triangle("lower").replace(f"\t{D[9, 3]}", "\t1.5\t2.5"), "line 11: the row has too few"),
        ("60\n" + triangle("lower").replace(str(D[9, 3]), "oops"), "line 11, column 'distances': 'oops'"),
        (triangle("lower0").replace("\t0.0\n", "\t1.0\n"), "a diagonal that is not 0"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_distances(text, message):
    save(text, "d.dist")
    np.save("labels.npy", y)
    assert message in error_of(f"d.dist --labels labels.npy {PRECOMPUTED}")


def test_three_rows_may_be_a_square_or_pairs():
    np.save("labels.npy", [0, 0, 1])
    for text in (
        "0 1 4\n1 0 5\n4 5 0\n",
        "1 2 1\n1 3 4\n2 3 5\n",
        "a b 1\na c 4\nb c 5\n",
        "3\na\nb 1\nc 4 5\n",
    ):
        save(text)
        found = scores(f"data.csv --labels labels.npy {PRECOMPUTED}")["silhouette"]
        assert found == pytest.approx((3 / 4 + 4 / 5) / 3)


def test_a_triangle_and_an_error_in_workbooks():
    openpyxl = pytest.importorskip("openpyxl")
    np.save("labels.npy", y)
    pd.DataFrame(D, NAMES, NAMES).where(np.tri(60) > 0).to_excel("d.xlsx")
    assert_scores(scores(f"d.xlsx --labels labels.npy {PRECOMPUTED}"), silhouette=BASE["silhouette"])
    FRAME.to_excel("data.xlsx", index=False)
    book = openpyxl.load_workbook("data.xlsx")
    book.active["B5"] = "#DIV/0!"
    book.save("data.xlsx")
    assert "row 5, column 'weight': '#DIV/0!' is a spreadsheet's error" in error_of(
        "data.xlsx --labels group"
    )
    openpyxl.Workbook().save("blank.xlsx")
    save("", "nothing.xlsx")
    for name in ("blank.xlsx", "nothing.xlsx"):
        assert f"{name} is empty" in error_of(f"{name} --labels group")


@pytest.mark.parametrize(
    "vectors",
    cases(
        tensors=pa.FixedShapeTensorArray.from_numpy_ndarray(X),
        matrices=pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(60, 2, 1)),
        nested_lists=pa.array(X.reshape(60, 1, 2).tolist()),
        spark=pa.array([{"type": 1, "size": None, "indices": None, "values": row} for row in X.tolist()]),
    ),
)
def test_parquet_tensors(vectors):
    parquet.write_table(pa.table({"vector": vectors, "group": y}), "data.parquet", row_group_size=25)
    assert_base("data.parquet --labels group")


def test_vectors_of_several_lengths_can_be_ignored():
    FRAME.assign(tokens=[[1], [2, 3]] * 30).to_parquet("data.parquet")
    assert "--ignore" in error_of("data.parquet --labels group")
    assert_base("data.parquet --labels group --ignore tokens")


def test_anndata_with_a_data_frame_and_odd_columns():
    odd = {"complex": X[:, 0] * 1j, "wide": X, "short": y[:5], "record": np.zeros(60, "i4,f4"), "a/b": y}
    with pytest.importorskip("h5py").File("x.h5ad", "w") as file:
        file.update(
            {"obsm/pca/a": X[:, 0], "obsm/pca/b": X[:, 1], "obsm/notes/a": NAMES, "obs/_index": NAMES}
        )
        file.update({f"obs/{name}": values for name, values in odd.items()})
        file.update({"obs/leiden": y.astype(">i4"), "obs/bytes": np.array([b"\xe9"] * 60)})
        file["obs"].attrs.update({"_index": "_index", "column-order": [*odd, "absent", "bytes", "leiden"]})
        file["obsm/pca"].attrs["column-order"] = ["a", "b"]
        file["obsm/notes"].attrs["column-order"] = ["a"]
    assert_base("x.h5ad --use pca --labels leiden")
    assert_base("x.h5ad --use pca --labels a/b")
    assert run("score x.h5ad --use pca --labels leiden --rows rows.csv --report out.html").exit_code == 0
    assert "'absent' of obs in x.h5ad cannot be read: it is listed" in error_of(
        "x.h5ad --use pca --labels abs*"
    )
    assert "5 values for 60 rows" in error_of("x.h5ad --use pca --labels short")
    assert "'a' of notes in x.h5ad does not hold numbers" in error_of("x.h5ad --use notes --labels leiden")
