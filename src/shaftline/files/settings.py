"""Settings: checked, frozen tables of values, given in Python or in a TOML file."""

import os
import tomllib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from shaftline.errors import InputError
from shaftline.files import read_text


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], *, name: str = "settings") -> Self:
        """Build from plain values. A mistake is named with its key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{name}: {'; '.join(map(_describe, error.errors()))}") from None

    def changed(self, changes: Mapping[str, Any], *, name: str = "settings") -> Self:
        """A copy in which `changes`, nested like the TOML file, replace the present values."""
        return self.checked(_merged(self.model_dump(), changes), name=name)


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's tables, with keys in lower case."""
    try:
        return _lower_keys(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML ({error}); correct that line") from None


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lower_keys(item) for key, item in value.items()}
    return [_lower_keys(item) for item in value] if isinstance(value, list) else value


def _merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for key, change in changes.items():
        nested = isinstance(change, Mapping) and isinstance(values.get(key), Mapping)
        merged[key] = _merged(values[key], change) if nested else change
    return merged


def _describe(mistake: Any) -> str:
    key = ".".join(map(str, mistake["loc"]))
    if mistake["type"] == "extra_forbidden":
        return f"{key} is not a setting"
    cause = mistake["msg"].removeprefix("Value error, ")
    got = "" if mistake["type"] in ("value_error", "missing") else f", got {mistake['input']!r}"
    return f"{key}: {cause}{got}" if key else cause
