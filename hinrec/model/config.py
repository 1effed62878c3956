"""`Config`: typed, frozen settings that are stored with a model."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, dataclass_transform, get_type_hints

lazy from pydantic import ConfigDict, TypeAdapter, ValidationError

from hinrec.errors import RequestError, suggestion
from hinrec.model.file import stored

type Settings = Config | Mapping[str, Any] | str | PathLike[str] | None
"""A config, a mapping of the settings that differ from the defaults, or a TOML file of them."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Config:
    """A subclass becomes a frozen dataclass that model files can hold under its class name.

    Give each field a type, a default and a line of reason. Bounds go in the type, as in
    `Annotated[int, Gt(0)]` from annotated-types, and a field may itself be a `Config`.
    """

    __dataclass_fields__: Any

    def __init_subclass__(cls) -> None:
        stored()(dataclass(frozen=True)(cls))

    @classmethod
    def of(cls, settings: Settings = None) -> Self:
        """The defaults, changed by `settings` and checked."""
        if isinstance(settings, cls):
            return cls().changed(vars(settings))
        if isinstance(settings, str | PathLike):
            return cls().changed(read_toml(Path(settings)))
        if not isinstance(settings, Mapping | None):
            raise RequestError(f"config must be a {cls.__name__}, a mapping or a TOML file.")
        return cls().changed(settings or {})

    def changed(self, settings: Mapping[str, Any], within: str = "") -> Self:
        """A copy with these settings, checked. A nested mapping changes a nested config."""
        types, checked = get_type_hints(type(self), include_extras=True), {}
        names = [each.name for each in fields(self)]  # type: ignore[arg-type]
        for name, value in settings.items():
            if name not in names:
                raise RequestError(
                    f"There is no setting {within}{name}.{suggestion(str(name), names)} "
                    f"Choose from {', '.join(names)}."
                )
            if isinstance(inner := getattr(self, name), Config):
                value = vars(value) if isinstance(value, type(inner)) else value
                if not isinstance(value, Mapping):
                    raise RequestError(f"The setting {within}{name} must be a table of settings.")
                checked[name] = inner.changed(value, f"{within}{name}.")
            else:
                checked[name] = _validated(value, types[name], within + name)
        return replace(self, **checked)  # type: ignore[type-var]


def _validated(value: object, kind: Any, name: str) -> Any:
    try:
        return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False)).validate_python(value)
    except ValidationError as error:
        raise RequestError(f"{name} cannot be {value!r}. {error.errors()[0]['msg']}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RequestError(f"Cannot read the config file {path}: {error}.") from None
