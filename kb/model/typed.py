"""The schemas of `structured_data`, one for each of the seven typed kinds of memory."""

from datetime import date as Date
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from kb.errors import InvalidInputError

TimeText = Annotated[str, BeforeValidator(lambda value: value.isoformat() if isinstance(value, Date) else value)]


class TypedData(BaseModel):
    """Keys beyond the declared ones are kept."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class DecisionData(TypedData):
    decision: str
    rationale: str | None = None
    alternatives: list[str] = []
    constraints: list[str] = []
    date: TimeText | None = None
    status: str | None = None


class ProceduralData(TypedData):
    steps: list[str]
    title: str | None = None
    prerequisites: list[str] = []
    notes: str | None = None


class ErrorData(TypedData):
    error_type: str
    message: str
    stack_trace: str | None = None
    file: str | None = None
    line: int | None = None
    resolution: str | None = None


class FactData(TypedData):
    category: str | None = None
    source: str | None = None
    confidence: float | None = None
    verified_at: TimeText | None = None
    valid_until: TimeText | None = None


class EpisodicData(TypedData):
    session_type: str | None = None
    participants: list[str] = []
    duration_seconds: float | None = None
    outcome: str | None = None
    tool: str | None = None


class CodeData(TypedData):
    language: str | None = None
    purpose: str | None = None
    file_path: str | None = None
    line_start: int | None = None
    line_end: int | None = None
    dependencies: list[str] = []
    framework: str | None = None


class UserData(TypedData):
    preference_key: str
    preference_value: Any = None
    scope: str | None = None
    priority: int | str | None = None
    expires_at: TimeText | None = None


SCHEMAS: dict[str, type[TypedData]] = {
    "decision": DecisionData,
    "procedural": ProceduralData,
    "error": ErrorData,
    "fact": FactData,
    "episodic": EpisodicData,
    "code": CodeData,
    "user": UserData,
}

Data = TypeVar("Data", bound=TypedData)


def validate(schema: type[Data], values: dict[str, Any]) -> Data:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
        fields = ", ".join(name + "*" * field.is_required() for name, field in schema.model_fields.items())
        raise InvalidInputError(f"invalid {schema.__name__} ({faults}). Its fields, * if required: {fields}") from None


def check_data(type_name: str, values: dict[str, Any]) -> dict[str, Any]:
    """The values as the type's schema reads them. A type without a schema takes any."""
    schema = SCHEMAS.get(type_name)
    return validate(schema, values).as_dict() if schema else values
