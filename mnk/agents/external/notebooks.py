"""A Jupyter notebook as a Python file, without its trial runs."""

import ast
import json
import re
from collections.abc import Iterable

SUFFIX = ".ipynb"
MAGIC = re.compile(r"(?m)^([ \t]*)(?:\w+\s*=\s*)?[%!](?![=\s]).*")
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _is_code(cell: str) -> bool:
    """A cell that cannot be parsed counts only if it defines something, so that its error is then shown."""
    try:
        ast.parse(cell)
    except (SyntaxError, ValueError):
        return bool(re.search(r"(?m)^(def|class) ", cell))
    return True


def code_of(notebook: bytes) -> bytes:
    """All its cells of code, without IPython's own commands."""
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError):
        return b'raise SyntaxError("this is no notebook that Jupyter can open; save it again")'
    return "\n\n".join(filter(_is_code, (MAGIC.sub(r"\1pass", cell) for cell in cells))).encode(errors="replace")


def root_name(node: ast.AST) -> str:
    """The name that an expression starts with, such as "table" for `table[3].cells`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def changed_names(node: ast.AST) -> set[str]:
    """The names that a statement assigns to, or whose list, table or object it changes."""
    methods = ("append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear", "sort")
    found = set()
    for inner in ast.walk(node):
        is_stored = isinstance(getattr(inner, "ctx", None), ast.Store | ast.Del)
        if is_stored or (isinstance(inner, ast.Attribute) and inner.attr.startswith((*methods, "load_"))):
            found.add(root_name(inner))
    return found


def local_names(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}) - shared


def _used_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    used = {name for child in ast.iter_child_nodes(node) for name in _used_names(child)}
    return used - local_names(node) if isinstance(node, ast.FunctionDef | ast.Lambda) else used


def _is_set_up(statement: ast.stmt) -> bool:
    """Whether it only imports, perhaps in a `try`."""
    nodes = list(ast.walk(statement))
    return any(isinstance(node, DEFINITIONS) for node in nodes) and isinstance(statement, (*DEFINITIONS, ast.Try))


def without_trials(tree: ast.Module, wanted: Iterable[str]) -> ast.Module:
    """The imports and definitions, and the statements that set a name which is `wanted` or which those use."""
    kept = {statement for statement in tree.body if _is_set_up(statement)}
    defined = {
        statement.name: statement for statement in tree.body if isinstance(statement, ast.FunctionDef | ast.ClassDef)
    }
    needed, waiting = set[str](), set(wanted) or set(defined)
    for statement in defined.values():  # what is worked out when one is defined, such as a default value
        parts = [*statement.decorator_list, statement.args if isinstance(statement, ast.FunctionDef) else statement]
        waiting.update(*map(_used_names, parts))
    while waiting:
        needed.add(name := waiting.pop())
        setters = {statement for statement in tree.body if statement not in kept and name in changed_names(statement)}
        kept |= setters
        for source in [*setters, *filter(None, [defined.get(name)])]:
            waiting |= _used_names(source) - needed
    return ast.Module([statement for statement in tree.body if statement in kept], [])
