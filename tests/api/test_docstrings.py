"""The docstrings that `help()` and the reference show."""

import doctest
import inspect

import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpydoc.docscrape import NumpyDocString, get_doc_object
from numpydoc.validate import validate
from public_names import NAMES

import gpu_clustereval as ce
from gpu_clustereval.analysis.scorer import Scorer
from gpu_clustereval.results.advice.separation import Separation
from gpu_clustereval.statistics.merit import MeritTerms
from gpu_clustereval.statistics.plan import Plan
from gpu_clustereval.support.docstrings import with_parameters

# A short docstring needs no extended summary and no See Also.
TASTE = {"ES01", "SA01"}

FINDINGS = "answer glossary heading question remarks sentences text_tables"
# Members without an underscore that only the package or scikit-learn uses.
INTERNAL = {
    ce.BatchMixing: f"{FINDINGS} batch_sizes",
    ce.ClusterPairs: "of",
    ce.Comparison: "explored",
    ce.DataTest: f"{FINDINGS} doubt finds_none",
    ce.Evaluation: "masses",
    ce.Exploration: "picked provenance",
    ce.Match: "changes codes flows labels noise overlap sizes",
    ce.Permanova: FINDINGS,
    ce.Profile: "figures means sentence spoken_places traits",
    ce.Stability: FINDINGS,
    MeritTerms: "thinning",
    Plan: "steps",
    Scorer: "get_metadata_routing options weight_request",
    Separation: "apart measured parted",
}


def methods_of(cls):
    """The reference shows the methods whose docstrings have sections."""
    methods = inspect.getmembers(cls, inspect.isfunction)
    return {name: method for name, method in methods if "\n---" in (inspect.getdoc(method) or "")}


def named(objects):
    return pytest.mark.parametrize(
        "public", objects, ids=lambda each: getattr(each, "__qualname__", "package")
    )


CLASSES = list(filter(inspect.isclass, NAMES))
METHODS = list(dict.fromkeys(method for cls in CLASSES for method in methods_of(cls).values()))
FUNCTIONS = [*filter(inspect.isfunction, NAMES), *METHODS]


@pytest.fixture
def run_example(in_scratch_folder, monkeypatch):
    """A function that runs an object's example as if it were pasted, and returns its variables."""
    monkeypatch.setattr(pyplot, "figure", Figure)  # no window

    def run(public):
        example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
        assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False).failed
        return example.globs

    return run


@named([*CLASSES, *FUNCTIONS])  # numpydoc fails on a module that defines neither
def test_numpydoc_finds_no_fault(public):
    # Users call no result's constructor, and a method may leave the example to its class.
    ignored = TASTE | ({"PR01"} if public in CLASSES else {"EX01"} if public in METHODS else set())
    assert [error for error in validate(get_doc_object(public))["errors"] if error[0] not in ignored] == []


@named(FUNCTIONS)
def test_defaults_are_those_of_the_signature(public):
    parameters = inspect.signature(public).parameters
    for name, kind, _ in NumpyDocString(inspect.getdoc(public))["Parameters"]:
        default = parameters[name.lstrip("*")].default
        expected = "" if default is inspect.Parameter.empty else repr(default).replace("'", '"')
        assert kind.partition(", default=")[2] == expected, name


@named([ce, *(function for function in FUNCTIONS if ">>>" in function.__doc__)])
def test_examples(public, run_example):
    run_example(public)


@named(CLASSES)
def test_the_result_of_an_example_has_just_the_documented_members(public, run_example):
    (result,) = (value for value in run_example(public).values() if type(value) is public)
    entries = NumpyDocString(inspect.getdoc(public))["Attributes"]
    assert all(entry.type and entry.desc for entry in entries)
    attributes = {name for entry in entries for name in entry.name.split(", ")}
    for name in attributes:
        getattr(result, name)
        member = getattr(public, name, None)
        # numpydoc would show a property's own docstring in place of its entry.
        assert not (isinstance(member, property) and member.__doc__), name
    builtin = dir(tuple) if isinstance(result, tuple) else dir(dict) if hasattr(result, "keys") else ()
    members = {name for name in dir(result) if not name.startswith("_")}.difference(builtin)
    assert members - attributes - set(methods_of(public)) == set(INTERNAL.get(public, "").split())


def test_shared_parameters_join_a_functions_own():
    def function(first, second=2, *, third="c"):
        """Summary.

        Parameters
        ----------
        second : int, default=2
            Its own.

            - A list.

        Returns
        -------
        int
        """

    shared = {name: f"{name} : str\n    Shared." for name in ("third", "second", "first")}
    assert with_parameters(shared)(function) is function
    assert function.__doc__ == (
        "Summary.\n\nParameters\n----------\nfirst : str\n    Shared.\n"
        "second : int, default=2\n    Its own.\n\n    - A list.\n"
        'third : str, default="c"\n    Shared.\n\nReturns\n-------\nint\n'
    )


def test_the_decorator_needs_no_docstring():
    """As under python -OO."""
    assert with_parameters({})(lambda X: X).__doc__ is None
