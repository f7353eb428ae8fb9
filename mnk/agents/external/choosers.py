"""A user's function, class or object as a chooser, once it is checked that it has an interface of ours."""

import contextlib
import functools
import inspect
import pkgutil
import re
from collections.abc import Callable
from typing import Any, NoReturn

from mnk.agents.base import Keys
from mnk.agents.external.batched import Batched
from mnk.agents.external.sources import as_call
from mnk.agents.faults import does_not_load
from mnk.rules.board import State

BOARD_WORDS = r"board|grid|player|piece|mark|colou?r|turn"


class _Used(BaseException):
    """Ends a trial at the first use of its state. Its argument says what was wrong with that use, if anything."""


class _TrialState:
    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(State, name):
            raise _Used("")
        raise _Used("an array" if "array" in name or name == "shape" else f"something with .{name}")

    def __getitem__(self, index: object) -> NoReturn:
        raise _Used("" if isinstance(index, tuple) else "a list of rows")

    def __len__(self) -> NoReturn:
        raise _Used("a list of rows")


def _check_use_of_state(choose: Callable[..., Any], word: str) -> None:
    """A function that looks as if it wants a list of rows is called, up to its first look at the state."""
    try:
        names, source = list(inspect.signature(choose).parameters), inspect.getsource(getattr(choose, "func", choose))
    except (OSError, TypeError, ValueError):
        return
    if not names or not (
        re.search(BOARD_WORDS, " ".join(names[:2]))
        or re.search(rf"\b{names[0]}\[[^\],]*\]\[|len\({names[0]}\)", source)
    ):
        return
    try:
        with contextlib.suppress(Exception):
            choose(_TrialState(), 1)
    except _Used as used:
        if wanted := used.args[0]:
            call = as_call(f"{word}(board,{','.join(names[1:2])})").replace(
                "(board", "(array" if wanted == "an array" else "(board"
            )
            mend = f"read state[row, column], or for plain rows write '{call}'"
            raise does_not_load(
                f"it is called as choose(state, rng), and takes the state for {wanted}; {mend}"
            ) from None


def _check_signature(function: Callable[..., Any], arguments: tuple[str, ...], settings: Keys, word: str) -> None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # a compiled function may have none
        return
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        name, call = word.rpartition(":")[2], as_call(f"{word}({','.join(signature.parameters)})")
        mend = (
            f"give its settings, as in {word}:KEY=VALUE"
            if not arguments or settings
            else f"for an interface of its own, write '{call}'"
        )
        raise does_not_load(f"{name}({', '.join([*arguments, *settings])}) cannot be called: {error}; {mend}") from None


def _instantiated(value: Any) -> Any:
    """A setting with each of Hydra's `_target_` in it built, from the keys beside it."""
    if isinstance(value, list):
        return list(map(_instantiated, value))
    if not isinstance(value, dict):
        return value
    keys = {key: _instantiated(item) for key, item in value.items()}
    if "_target_" not in keys:
        return keys
    named = {key: item for key, item in keys.items() if not re.fullmatch(r"_\w+_", key)}
    build = functools.partial(pkgutil.resolve_name(keys["_target_"]), *keys.get("_args_", ()), **named)
    return build if keys.get("_partial_") else build()


def build_chooser(target: Any, settings: Keys, word: str) -> Callable[..., Any] | Batched:
    """`word` is what the user typed, for messages. Fault if it is no agent."""
    settings = {key: _instantiated(value) for key, value in settings.items()}
    if inspect.isclass(target):
        if not _may_choose(target):
            raise does_not_load(_no_choose(target, word))
        _check_signature(target, (), settings, word)
        target, settings = target(**settings), {}
    choose = getattr(target, "choose_many", None) or getattr(target, "choose", target)
    if not callable(choose):
        raise does_not_load(_no_choose(type(target), word))
    is_batched = hasattr(target, "choose_many") or getattr(choose, "__name__", "") == "choose_many"
    word += "().choose" if inspect.ismethod(choose) else ""
    _check_signature(choose, ("view",) if is_batched else ("state", "rng"), settings, word)
    bound = functools.partial(choose, **settings) if settings else choose
    if is_batched:
        return Batched(bound)
    _check_use_of_state(bound, word)
    return bound


def _may_choose(kind: Any) -> bool:
    """Whether a class's instances may have one of our methods, as far as that shows before one is built."""
    set_when_built = getattr(getattr(kind.__init__, "__code__", None), "co_names", ())
    return bool({"choose", "choose_many", "__call__", "__getattr__"} & {*dir(kind), *set_when_built})


def _no_choose(kind: type, word: str) -> str:
    methods = {name: member for name, member in vars(kind).items() if inspect.isfunction(member)}
    parameters = {name: ",".join(list(inspect.signature(method).parameters)[1:]) for name, method in methods.items()}
    public = sorted((name for name in methods if name[0] != "_"), key=lambda name: "move" not in name.lower())
    if not public:
        return f'"{word}" is neither a function nor a class with a method choose(state, rng)'
    call = as_call(f"{word}({parameters.get('__init__', '')}).{public[0]}({parameters[public[0]]})")
    return f"{kind.__name__} has no method choose(state, rng), only {', '.join(public)}; add it, or write '{call}'"
