"""A course's own interface: a call such as AIPlayer(player).best(array). It is parsed, never evaluated as text."""

import ast
import builtins
import contextlib
import inspect
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mnk.agents.faults import does_not_load
from mnk.rules.board import State
from mnk.rules.grid import letters_of
from mnk.support.errors import InputError, suggest

POSITION_NAMES = {"board", "array", "state"}
NAMES = ("board", "array", "player", "opponent", "state", "rng", "rows", "cols", "k")
HELPERS = {"math": math, "inf": math.inf} | {
    name: getattr(builtins, name) for name in ("float", "int", "list", "str", "tuple")
}
PARTS = (
    ast.Call,
    ast.keyword,
    ast.Attribute,
    ast.Subscript,
    ast.Name,
    ast.Constant,
    ast.Tuple,
    ast.List,
    ast.UnaryOp,
    ast.USub,
    ast.Load,
)
MAX_LENGTH = 500
EXAMPLE = "as in get_move(board, player) or minimax(board, 4, True)[0]"


@dataclass(frozen=True)
class Layout:
    """How the file writes a board."""

    marks: tuple[Any, ...] = (0, 1, 2)  # a free cell, the first mover's and the second mover's
    bottom_up: bool = False


def parse_call(key: str, text: str) -> ast.expr:
    try:
        tree = ast.parse(text.strip()[: MAX_LENGTH + 1], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.Constant(None)
    nodes = list(ast.walk(tree))
    if len(text) > MAX_LENGTH or not any(isinstance(node, ast.Call) for node in nodes):
        raise InputError(f'{key} needs a call of up to {MAX_LENGTH} characters, {EXAMPLE}, not "{text[:80]}"')
    for node in nodes:
        is_hidden = getattr(node, "attr", getattr(node, "id", "")).startswith("__")
        if not isinstance(node, PARTS) or is_hidden or (isinstance(node, ast.keyword) and not node.arg):
            raise InputError(
                f'{key} may hold only calls, names and constants, {EXAMPLE}, not "{ast.unparse(node) or text}"'
            )
    return tree


def own_names(call: str) -> tuple[str, ...]:
    """The names that a file must define for this call."""
    names = {node.id for node in ast.walk(parse_call("call", call)) if isinstance(node, ast.Name)}
    return tuple(sorted(names - {*NAMES, *HELPERS}))


def flat_marks(state: State, marks: Sequence[Any]) -> list[Any]:
    """The cells row by row from the top."""
    by_letter = dict(zip(".XO", marks, strict=True))
    return [by_letter[letter] for letter in letters_of(state.marks, state.board.size)]


class Call:
    """The call as a chooser. An object in it is built once a game, unless only its building is given the position."""

    def __init__(self, text: str, module: object, layout: Layout) -> None:
        self._tree, self._module, self._layout = parse_call("call", text), module, layout
        nodes = list(ast.walk(self._tree))
        objects = [node.value for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Call)]
        inside = {inner for outer in objects for inner in ast.walk(outer)}
        is_shown_later = any(isinstance(node, ast.Name) and node.id in POSITION_NAMES for node in set(nodes) - inside)
        self._kept, self._objects = set(objects if is_shown_later else ()), dict[ast.AST, object]()
        for node in nodes:
            self._check(node)

    def _global(self, name: str) -> Any:
        if hasattr(self._module, name) or name in HELPERS:
            return getattr(self._module, name, HELPERS.get(name))
        functions = [known for known, value in vars(self._module).items() if callable(value) and known[0] != "_"]
        raise does_not_load(
            f'the call names "{name}", which the file does not define; {suggest(name, [*NAMES, *functions])}'
        )

    def _check(self, node: ast.AST) -> None:
        """Refuse a name, a method or a number of arguments that is wrong, as far as that shows without a call."""
        match node:
            case ast.Name(id=name) if name not in NAMES:
                self._global(name)
            case ast.Call(func=ast.Name(id=name)):
                self._check_arguments(node, self._global(name), node.args)
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id=name)), attr=method)):
                if inspect.isclass(kind := self._global(name)):
                    self._check_arguments(node, self._method(name, kind, method), [kind, *node.args])

    @staticmethod
    def _method(class_name: str, kind: type[Any], name: str) -> object:
        """The class's method of that name; None if `__init__` may set it."""
        method = inspect.getattr_static(kind, name, None)
        used_by_init = getattr(getattr(kind.__init__, "__code__", None), "co_names", ())
        if method is None and name not in used_by_init:
            methods = [known for known in dir(kind) if known[0] != "_"]
            raise does_not_load(f'{class_name} has no method "{name}"; {suggest(name, methods)}')
        return method

    @staticmethod
    def _check_arguments(node: ast.Call, target: Any, arguments: Sequence[object]) -> None:
        if inspect.isfunction(target) or inspect.isfunction(getattr(target, "__init__", None)):
            try:
                inspect.signature(target).bind(*arguments, **{str(word.arg): None for word in node.keywords})
            except TypeError as error:
                defined = f"{getattr(target, '__name__', '')}{inspect.signature(target)}"
                raise does_not_load(f"the call has {ast.unparse(node)}, and the file has {defined}: {error}") from None

    def new_game(self) -> None:
        self._objects.clear()

    def _rows(self, state: State) -> list[list[Any]]:
        cells, cols = flat_marks(state, self._layout.marks), state.board.cols
        rows = [cells[start : start + cols] for start in range(0, len(cells), cols)]
        return rows[::-1] if self._layout.bottom_up else rows

    def _named(self, name: str, state: State, rng: np.random.Generator) -> Any:
        match name:
            case "board":
                return self._rows(state)
            case "array":
                return np.array(self._rows(state))
            case "player" | "opponent":
                return self._layout.marks[1 + (state.ply + (name == "opponent")) % 2]
            case "rows" | "cols" | "k":
                return getattr(state.board, name)
            case "state" | "rng":
                return state if name == "state" else rng
        return self._global(name)

    def _value(self, node: Any, named: Callable[[str], Any]) -> Any:
        match node:
            case ast.Name():
                return named(node.id)
            case ast.Constant():
                return node.value
            case ast.Attribute():
                return getattr(self._value(node.value, named), node.attr)
            case ast.Subscript():
                return self._value(node.value, named)[self._value(node.slice, named)]
            case ast.UnaryOp():
                return -self._value(node.operand, named)
            case ast.Tuple() | ast.List():
                items = [self._value(item, named) for item in node.elts]
                return items if isinstance(node, ast.List) else tuple(items)
        if node in self._objects:
            return self._objects[node]
        function = self._global(node.func.id) if isinstance(node.func, ast.Name) else self._value(node.func, named)
        keywords = {word.arg: self._value(word.value, named) for word in node.keywords}
        result = function(*(self._value(argument, named) for argument in node.args), **keywords)
        return self._objects.setdefault(node, result) if node in self._kept else result

    def __call__(self, state: State, rng: np.random.Generator) -> Any:
        answer = self._value(self._tree, lambda name: self._named(name, state, rng))
        if self._layout.bottom_up and isinstance(answer, tuple | list | np.ndarray) and len(answer) == 2:
            with contextlib.suppress(TypeError):  # the referee says what is wrong with it
                return state.board.rows - 1 - operator.index(answer[0]), answer[1]
        return answer
