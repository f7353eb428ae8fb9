"""What a user's Python file shows without being run: its interface, its package, and a game loop of its own."""

import ast
import functools
import importlib.machinery
import re
import sys
import warnings
from pathlib import Path

from mnk.agents.external import notebooks
from mnk.support.errors import InputError
from mnk.support.text import first_few

CS50, KAGGLE = "cs50", ""  # in place of the name of a function or class; Kaggle takes the last callable
COURSE_FUNCTIONS = {"initial_state", "player", "actions", "result", "winner", "terminal", "utility"}
METHODS = ("choose_many", "choose")
MOST_LISTED, MOST_PACKAGE_LEVELS = 12, 5
Function = ast.FunctionDef | ast.Lambda


def parse_source(content: bytes) -> ast.Module | None:
    """The syntax tree, or None if the source cannot be parsed. Loading it will then say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def python_in(content: bytes, file_name: str) -> bytes:
    return notebooks.code_of(content) if file_name.lower().endswith(notebooks.SUFFIX) else content


def read_python(path: Path) -> bytes:
    return python_in(path.read_bytes(), path.name)


def parse_file(path: Path) -> ast.Module | None:
    try:
        return parse_source(read_python(path))
    except OSError:
        return None


def definitions(statements: list[ast.stmt]) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for node in statements:
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                found[node.name] = node
            case ast.Assign():
                found |= {target.id: node.value for target in node.targets if isinstance(target, ast.Name)}
            case ast.ImportFrom():
                found |= {alias.asname or alias.name: alias for alias in node.names}
            case ast.Try():
                found |= definitions(node.body)
    return found


def _parameters(function: Function) -> list[str]:
    return [argument.arg for argument in function.args.args if argument.arg != "self"]


def _required(node: ast.AST) -> int | None:
    return len(_parameters(node)) - len(node.args.defaults) if isinstance(node, Function) else None


def _is_kaggles(node: ast.AST) -> bool:
    if not isinstance(node, Function) or not _parameters(node) or (_required(node) or 0) > 2:
        return False
    first = _parameters(node)[0]
    reads_fields = re.search(rf"\b{first}(\.mark\b|\.board\[|\['(mark|board)'\])", ast.unparse(node))
    return first.lower().startswith("obs") or bool(reads_fields)


def _is_a_helper(definition: ast.AST, kaggles: Function) -> bool:
    """Whether something with one of our names only serves the Kaggle agent below it."""
    methods = [node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef) and node.name in METHODS]
    takes_ours = any(_parameters(method) in (["state", "rng"], ["view"]) for method in methods)
    return not takes_ours and getattr(definition, "lineno", 0) < kaggles.lineno


def keeps_state(tree: ast.Module) -> bool:
    """Whether a function changes something that outlives its call."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name != "__init__"]
    return any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(tree)) or any(
        notebooks.changed_names(function) - (notebooks.local_names(function) - {"self"}) - {""}
        for function in functions
    )


def _chooser_among(defined: dict[str, ast.AST]) -> str | None:
    """The name of the function that has one of our names, or else of the only class with such a method."""
    if functions := [name for name in METHODS if name in defined]:
        return functions[0]
    classes = [
        name
        for name, node in defined.items()
        if isinstance(node, ast.ClassDef) and definitions(node.body).keys() & METHODS
    ]
    return classes[0] if len(classes) == 1 else None


def interface_in(tree: ast.Module | None, file_name: str) -> str | None:
    """CS50, KAGGLE, or the name of the function or class that plays; None if that is unclear."""
    defined = definitions(tree.body) if tree else {}
    has_minimax = "minimax" in defined and _required(defined["minimax"]) in (1, None)
    if has_minimax and len(COURSE_FUNCTIONS & defined.keys()) > 1:
        return CS50
    ours = _chooser_among(defined)
    kaggles = [node for node in ast.walk(tree) if isinstance(node, Function) and _is_kaggles(node)] if tree else []
    if ours and not (kaggles and _is_a_helper(defined[ours], kaggles[-1])):
        return ours
    if kaggles:
        return KAGGLE
    if has_minimax or not tree or file_name.lower() == "tictactoe.py" or "*" in defined:
        return CS50  # and loading it says what is wrong
    return None


def interface_of(path: Path) -> str:
    if (interface := interface_in(parse_file(path), path.name)) is None:
        raise InputError(f'it is unclear how to play "{path.name}". {what_to_type(path)}')
    return interface


def _calls(tree: ast.Module) -> list[str]:
    """A file's functions and methods as they are defined, the likeliest to choose a move first."""
    calls = []
    for name, node in definitions(tree.body).items():
        if isinstance(node, Function):
            calls.append(f"{name}({', '.join(_parameters(node))})")
        elif isinstance(node, ast.ClassDef):
            methods = {name: member for name, member in definitions(node.body).items() if isinstance(member, Function)}
            built = f"{name}({', '.join(_parameters(methods['__init__'])) if '__init__' in methods else ''})"
            calls += [
                f"{built}.{method}({', '.join(_parameters(methods[method]))})" for method in methods if method[0] != "_"
            ]
    words = ("choose", "(get|best|pick|select|next|make|find).*move", "best|agent|play|action", "minimax|search|move")
    return sorted(
        calls, key=lambda call: [not re.search(word, call.rpartition("(")[0], re.IGNORECASE) for word in words]
    )


def as_call(definition: str) -> str:
    """A guess at the call, with the names that `call` knows in place of the definition's own."""
    guesses = {
        r"opp\w*|enemy": "opponent",
        r"\w*(player|piece|mark|colou?r|turn|side|symbol)\w*": "player",
        r"\w*(board|grid|state)": "board",
        r"\w*depth": "4",
    }
    for pattern, name in guesses.items():
        definition = re.sub(rf"(?i)(?<=[(, ])({pattern})(?=[,)])", name, definition)
    return definition.replace(" ", "")


def what_to_type(path: Path) -> str:
    calls = _calls(parse_file(path) or ast.Module([], []))
    usual = "A function choose(state, rng) is written as bot.py:choose."
    if not calls:
        return f"It defines no function. {usual}"
    listed = first_few(calls, MOST_LISTED)
    return f"Give the call that returns its move, as in '{path.name}:{as_call(calls[0])}'. It defines {listed}. {usual}"


def imported_names(tree: ast.AST) -> set[str]:
    """The first part of each absolute import."""
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


@functools.lru_cache(maxsize=256)  # a script may name the same agent in a thousand calls
def modules_and_strings(content: bytes) -> tuple[frozenset[str], frozenset[str]]:
    """The first part of each import in a source file, relative ones too, and every string in it."""
    if not (tree := parse_source(content)):
        return frozenset(), frozenset()
    nodes = list(ast.walk(tree))
    relative = {node.module.partition(".")[0] for node in nodes if isinstance(node, ast.ImportFrom) and node.module}
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return frozenset(imported_names(tree) | relative), frozenset(strings)


def package_of(path: Path) -> tuple[str, ...]:
    """The folders from the top of the package that a file must be imported in, down to its own; none if it need not."""
    if not (tree := parse_file(path)):
        return ()
    folders = [folder for folder in path.parents[:MOST_PACKAGE_LEVELS] if folder.name]
    absent = {name for name in imported_names(tree) if not _holds(path.parent, name)}
    marked = next((depth for depth, folder in enumerate(folders) if not (folder / "__init__.py").is_file()), 0)
    depths = [node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    for name in absent - {"mnk", "pipeline"}:
        # The nearest folder above that holds it: a folder of that name further up is another one.
        depth = next((depth for depth, folder in enumerate(folders, 1) if _holds_code(folder.parent, name)), 0)
        is_related = depth and (depth <= max(marked, 1) or folders[depth - 1].name == name)
        if is_related and not _is_installed(name, folders[depth - 1].parent / name):
            depths.append(depth)
    depth = max(depths, default=0)
    return tuple(folder.name for folder in folders[: max(depth, marked)])[::-1] if depth else ()


def _holds(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or (folder / module).is_dir()


def _holds_code(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or any((folder / module).glob("**/*.py"))


def _is_installed(module: str, folder: Path) -> bool:
    """Whether the name is an installed module's, as when a bot that imports numpy lies in a folder of that name."""
    spec = importlib.machinery.PathFinder.find_spec(module)
    return module in sys.stdlib_module_names or bool(
        spec and spec.origin and Path(spec.origin).parent != folder and Path(spec.origin) != folder.with_suffix(".py")
    )


def _never_ends(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).endswith(".mainloop")
    if not isinstance(node, ast.While):
        return False
    can_leave = any(
        isinstance(inner, ast.Break | ast.Return | ast.Raise | ast.Try | ast.Yield) for inner in ast.walk(node)
    )
    waits_for_a_person = re.search(r"\binput\(|\bevent\.(get|wait|poll)\(", ast.unparse(node))
    return bool(waits_for_a_person) or (isinstance(node.test, ast.Constant) and bool(node.test.value) and not can_leave)


def game_loop_line(tree: ast.Module) -> int | None:
    """The line at which importing the file would start a game of its own, if it plainly would."""
    functions = {name: node for name, node in definitions(tree.body).items() if isinstance(node, ast.FunctionDef)}
    for statement in tree.body:
        run: list[ast.AST] = [statement]
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            called = functions.get(ast.unparse(statement.value.func))
            run = [statement.value, *(called.body if called else ())]
        if any(map(_never_ends, run)):
            return statement.lineno
    return None
