"""The code that reads notes names no language, and holds no French."""

import ast
import re
from pathlib import Path

import chartline
from chartline.languages import LANGUAGES

PACKAGE = Path(chartline.__file__).parent
# It holds a sample note, and reads none.
EXEMPT = {"stages/self_test.py"}


def strings_of(path):
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_string_is_a_language_code_or_has_an_accent():
    paths = [path for folder in ("stages", "values") for path in (PACKAGE / folder).rglob("*.py")]
    assert len(paths) > 50
    found = {
        (name, text)
        for path in paths
        if (name := path.relative_to(PACKAGE).as_posix()) not in EXEMPT
        for text in strings_of(path)
        if text in LANGUAGES or re.search("[àâçéèêëîïôùûœ]", text, re.IGNORECASE)
    }
    assert found == set()
