"""No import circles, counting the imports inside functions and those made only for type checking."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imports(root):
    """Each module with the modules of the same tree that it imports."""
    files = [file for package in ("engine", "gui") for file in (root / package).rglob("*.py")]
    modules = {".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): file for file in files}
    graph = {}
    for module, file in modules.items():
        named = set()
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        graph[module] = named & modules.keys() - {module}
    return graph


def package_of(module):
    return ".".join(module.split(".")[:2])


def circle(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_no_modules_import_each_other_in_a_circle():
    graph = imports(ROOT)
    assert circle(graph) == []


def test_the_wizards_packages_import_one_way():
    graph = defaultdict(set)
    for module, imported in imports(ROOT).items():
        graph[package_of(module)] |= {package_of(name) for name in imported if name.startswith("gui")}
    assert circle({package: others - {package} for package, others in graph.items()}) == []


@pytest.mark.parametrize(
    "line", ["import gui.a", "from gui import a", "if TYPE_CHECKING:\n    from gui.a import A", "def f(): import gui.a"]
)
def test_a_circle_is_found_however_it_is_written(tmp_path, line):
    (tmp_path / "gui").mkdir()
    (tmp_path / "gui" / "a.py").write_text("from gui.b import B")
    (tmp_path / "gui" / "b.py").write_text(line)
    assert set(circle(imports(tmp_path))) == {"gui.a", "gui.b"}
