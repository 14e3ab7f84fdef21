"""Serializers made from type annotations, so that a request's or an answer's shape is said once.

A shape is any class with annotations, and only what it annotates is ever sent. In
`Annotated[type, ...]` a string describes the value, and `From` says where it is read.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from django.core.files.uploadedfile import UploadedFile
from rest_framework import serializers

Json = dict[str, Any]


@dataclass(frozen=True)
class From:
    path: str


class File(UploadedFile):  # type: ignore[type-arg]
    """Annotates a file in a multipart form."""


class _Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        return number if math.isfinite(number) else self.fail("invalid")

    def to_representation(self, value: Any) -> Any:
        return float(value) if math.isfinite(value) else None


class _Whole(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        number = super().to_internal_value(data)
        return number if abs(number) < 2**63 else self.fail("max_string_length")


class _Text(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, allow_blank=True, **options)


class _Named(serializers.DictField):
    def to_internal_value(self, data: Any) -> Any:
        """Names are checked like any text: PostgreSQL stores no NUL, even in JSON."""
        values = super().to_internal_value(data)
        return {_Text().run_validation(name): value for name, value in values.items()}


_PLAIN: dict[Any, Any] = {
    str: _Text,
    int: _Whole,
    float: _Number,
    bool: serializers.BooleanField,
    date: serializers.DateField,
    datetime: serializers.DateTimeField,
    File: serializers.FileField,
    Any: serializers.JSONField,
}


@cache
def serializer_of(shape: type) -> Any:
    hints = get_type_hints(shape, include_extras=True)
    return serializer(shape.__name__.removesuffix("Out"), hints)


def serializer(name: str, hints: Mapping[str, Any], optional: Any = ()) -> Any:
    fields = {key: _field(hint, required=key not in optional) for key, hint in hints.items()}
    return type(name, (serializers.Serializer,), fields)


def _field(hint: Any, **options: Any) -> Any:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        for note in inner[1:]:
            options |= {"source": note.path} if isinstance(note, From) else {"help_text": note}
        return _field(inner[0], **options)
    if origin in (Union, UnionType):
        (only,) = (choice for choice in inner if choice is not NoneType)
        return _field(only, allow_null=True, **options)
    if origin is Literal:
        return serializers.ChoiceField(inner, **options)
    if origin is list:
        return serializers.ListField(child=_field(inner[0]), **options)
    if origin is tuple:
        return serializers.ListField(child=_field(Any), **options)
    if origin is dict:
        child = _field(inner[1], allow_null=True) if inner[1] is Any else _field(inner[1])
        return _Named(child=child, **options)
    return (_PLAIN.get(hint) or serializer_of(hint))(**options)
