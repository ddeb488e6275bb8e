"""Calling the methods of `KnowledgeBase` by name, with JSON in and JSON out."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from kb.errors import InvalidInputError, NotFoundError

Method = TypeVar("Method", bound=Callable[..., Any])

OPERATIONS: set[str] = set()
_METHOD_NAMES = {"show": "get", "import": "import_"}
_ARGUMENT_NAMES = {"text": "content", "tag": "tags", "n": "limit", "path": "paths"}
"""The command line's words, where a method's differ."""


def operation(method: Method) -> Method:
    """Offer this method as `POST /api/<name>`, and so to the command line and the other adapters."""
    OPERATIONS.add(method.__name__)
    return method


def call(base: object, name: str, arguments: Mapping[str, Any]) -> Any:
    name = _METHOD_NAMES.get(name, name)
    if name not in OPERATIONS:
        raise NotFoundError(f"there is no operation {name!r}")
    parameters = _parameters(getattr(type(base), name))
    checked = {}
    for given, value in arguments.items():
        key = given if given in parameters else _ARGUMENT_NAMES.get(given, given)
        if key not in parameters:
            raise InvalidInputError(f"{name} takes no {given!r}; it takes {', '.join(parameters) or 'nothing'}")
        if value is not None:
            checked[key] = _convert(key, value, parameters[key][0])
    if missing := [key for key, (_, required) in parameters.items() if required and key not in checked]:
        raise InvalidInputError(f"{name} needs {' and '.join(missing)}")
    return to_json(getattr(base, name)(**checked))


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
    found = {}
    for parameter in list(inspect.signature(method).parameters.values())[1:]:
        hint = parameter.annotation
        if isinstance(hint, str):
            hint = eval(hint, vars(sys.modules[method.__module__]))
        kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        found[parameter.name] = kinds, parameter.default is parameter.empty
    return found


def _convert(name: str, value: Any, kinds: tuple[Any, ...]) -> Any:
    failures = []
    for kind in kinds:
        try:
            return msgspec.convert(value, kind)
        except (msgspec.ValidationError, TypeError, RecursionError) as error:
            failures.append(error)
    raise InvalidInputError(f"{name}: {failures[0]}")
