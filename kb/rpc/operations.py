"""Calling the methods of `KnowledgeBase` by name, with JSON in and JSON out."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from types import MethodType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

from kb.errors import InvalidInputError, NotFoundError
from kb.knowledge_base import OPERATIONS, KnowledgeBase

Operations = Mapping[str, MethodType]

_METHOD_NAMES = {"show": "get", "import": "import_"}
_ARGUMENT_NAMES = {"text": "content", "tag": "tags", "n": "limit", "path": "paths"}
"""The command line's words, where a method's differ."""


def operations_of(base: KnowledgeBase) -> Operations:
    return {name: getattr(base, name) for name in OPERATIONS}


def call(operations: Operations, name: str, arguments: Mapping[str, Any]) -> Any:
    name = _METHOD_NAMES.get(name, name)
    if name not in operations:
        raise NotFoundError(f"there is no operation {name!r}")
    parameters = _parameters(operations[name].__func__)
    checked = {}
    for given, value in arguments.items():
        key = given if given in parameters else _ARGUMENT_NAMES.get(given, given)
        if key not in parameters:
            raise InvalidInputError(f"{name} takes no {given!r}; it takes {', '.join(parameters) or 'nothing'}")
        if value is not None:
            checked[key] = _convert(key, value, parameters[key][0])
    if missing := [key for key, (_, required) in parameters.items() if required and key not in checked]:
        raise InvalidInputError(f"{name} needs {' and '.join(missing)}")
    return to_json(operations[name](**checked))


def to_json(value: Any) -> Any:
    """Plain data. An object chooses its own form by having a `to_json` method."""
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    return msgspec.to_builtins(value)


@cache
def _parameters(method: Callable[..., Any]) -> dict[str, tuple[tuple[Any, ...], bool]]:
    """The types that each parameter accepts, and whether it is required."""
    hints: dict[str, Any] = {}
    required = set()
    for parameter in list(inspect.signature(method).parameters.values())[1:]:
        hint = parameter.annotation
        hint = eval(hint, vars(sys.modules[method.__module__])) if isinstance(hint, str) else hint
        if parameter.kind is parameter.VAR_KEYWORD:
            hints |= get_type_hints(get_args(hint)[0])  # `Unpack[a TypedDict]`
        else:
            hints[parameter.name] = hint
            required |= {parameter.name} if parameter.default is parameter.empty else set()
    return {
        name: (get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,), name in required)
        for name, hint in hints.items()
    }


def _convert(name: str, value: Any, kinds: tuple[Any, ...]) -> Any:
    failures = []
    for kind in kinds:
        try:
            return msgspec.convert(value, kind)
        except (msgspec.ValidationError, TypeError, RecursionError) as error:
            failures.append(error)
    raise InvalidInputError(f"{name}: {failures[0]}")
