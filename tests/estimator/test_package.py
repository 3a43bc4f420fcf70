"""What importing the package offers and costs."""

import subprocess
import sys
from pathlib import Path

import pytest

import hlda
from hlda._utils.arguments import require


def test_every_advertised_name_exists():
    assert set(hlda.__all__) <= set(dir(hlda))
    assert all(hasattr(hlda, name) for name in dir(hlda))
    assert not hasattr(hlda, "no_such_name")


def test_the_estimator_imports_no_extra():
    code = "import sys; from hlda import HierarchicalLDA; print(*sys.modules)"
    folder = Path(hlda.__file__).parents[1]
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).split()
    assert "hlda._estimator" in modules
    assert not {"matplotlib", "networkx", "gensim", "distributed", "rjieba"} & set(modules)


def test_a_missing_dependency_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ImportError, match=r"networkx.*\[graph\]"):
        require("networkx", extra="graph")
