"""The OpenAPI schema, and the same put into words for the documentation page."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from drf_spectacular.generators import SchemaGenerator

from doubleread.api.endpoint import ENDPOINTS
from doubleread.api.shapes import Json


@dataclass(frozen=True)
class Value:
    name: str
    kind: str
    required: bool
    description: str


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    summary: str
    description: str
    roles: list[str]
    carrier: str
    takes: list[Value]
    status: str
    gives: list[Value]


@cache
def openapi() -> Json:
    return SchemaGenerator().get_schema(public=True)


def describe(schema: Json) -> dict[str, list[Operation]]:
    """Operations by section, in the order that they are declared."""
    order = [declared.handler.__name__ for declared in ENDPOINTS]
    found = [(p, m, spec) for p, methods in schema["paths"].items() for m, spec in methods.items()]
    sections: dict[str, list[Operation]] = {}
    for path, method, spec in sorted(found, key=lambda item: order.index(item[2]["operationId"])):
        takes = [
            _value(p["name"], p["schema"] | p, p.get("required", False), schema)
            for p in spec.get("parameters", ())
            if p["in"] == "query"
        ]
        carrier = "Query"
        for media, body in spec.get("requestBody", {}).get("content", {}).items():
            carrier = "JSON body" if media == "application/json" else "Multipart form"
            takes += _values(body["schema"], schema)
        status = min(spec["responses"])
        answers = spec["responses"][status].get("content", {}).values()
        operation = Operation(
            name=spec["operationId"],
            method=method.upper(),
            path=path,
            summary=spec["summary"],
            description=spec.get("description", ""),
            roles=spec["x-roles"],
            carrier=carrier,
            takes=takes,
            status=status,
            gives=[value for answer in answers for value in _values(answer["schema"], schema)],
        )
        sections.setdefault(spec["tags"][0], []).append(operation)
    return sections


def _resolved(part: Json, schema: Json) -> Json:
    reference = part.get("allOf", [part])[0].get("$ref", "").rpartition("/")[2]
    return schema["components"]["schemas"].get(reference, {}) | part


def _values(part: Json, schema: Json, prefix: str = "") -> Iterator[Value]:
    part = _resolved(part, schema)
    if "items" in part:
        yield from _values(part["items"], schema, prefix.removesuffix(".") + "[].")
    for name, inner in part.get("properties", {}).items():
        yield _value(prefix + name, inner, name in part.get("required", ()), schema)
        yield from _values(inner, schema, f"{prefix}{name}.")


def _value(name: str, part: Json, required: bool, schema: Json) -> Value:
    part = _resolved(part, schema)
    kind = ", ".join(map(str, part.get("enum", ()))) or part.get("type", "JSON")
    kind = {"binary": "file", "date-time": "time"}.get(part.get("format", ""), kind)
    return Value(name, kind, required, part.get("description", ""))
