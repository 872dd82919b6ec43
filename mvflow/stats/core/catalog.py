"""Estimators and rules as objects with parameters, and the one place where their names are looked up.

Configs are checked against the names, so this imports nothing heavy until a method is asked for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, ClassVar

from mvflow.citations import Citation, cite
from mvflow.errors import InputError, unknown

# A method as a config gives it: "mcd", or {"name": "mcd", "fraction": 0.75}.
type Spec = str | Mapping[str, Any]


@dataclass(frozen=True)
class Procedure:
    """What estimators and rules share. A subclass's fields are its parameters."""

    name: ClassVar[str]  # in the library and the config, and the name of its module
    label: ClassVar[str]  # in tables and figures
    description: ClassVar[str]  # a noun phrase for a methods paragraph
    citations: ClassVar[tuple[Citation, ...]] = ()

    @property
    def title(self) -> str:
        """What a reader sees it called."""
        return self.label

    def describe(self) -> str:
        """The description, with the citations and any parameters that were given."""
        text = f"{self.description} {cite(*self.citations)}" if self.citations else self.description
        numbers = [f"{name} {value:g}" for name, value in self.parameters().items() if _is_number(value)]
        return f"{text} with {' and '.join(numbers)}" if numbers else text

    def references(self) -> tuple[Citation, ...]:
        """The works that `describe` cites."""
        return self.citations

    def parameters(self) -> dict[str, Any]:
        """As a config would give them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value.spec() if isinstance(value, Procedure) else value for name, value in values.items()}

    def spec(self) -> Spec:
        """What a config says to get this object."""
        parameters = self.parameters()
        return {"name": self.name, **parameters} if parameters else self.name


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclass(frozen=True)
class Catalog[Kind: Procedure]:
    """The methods of one package. Each is a module that is named after it and defines its class."""

    what: str
    package: str

    @cached_property
    def names(self) -> list[str]:
        return [module.name for module in iter_modules(import_module(self.package).__path__)]

    def kind(self, name: str) -> type[Kind]:
        if name not in self.names:
            raise unknown(self.what, name, self.names)
        return _class_in(self.package, name)

    def make(self, spec: Spec | Kind) -> Kind:
        """The object for a name, or for a mapping with its `name` and parameters."""
        if isinstance(spec, str):
            return self.kind(spec)()
        if isinstance(spec, Mapping):
            return self._with_parameters(dict(spec))
        if not isinstance(spec, Procedure):
            raise InputError(
                f"Give the {self.what} by its name, and not as {spec!r}. Choose from {', '.join(self.names)}."
            )
        return spec

    def _with_parameters(self, parameters: dict[str, Any]) -> Kind:
        if "name" not in parameters:
            raise InputError(f"The {self.what} {parameters} needs a `name`, one of {', '.join(self.names)}.")
        kind = self.kind(parameters.pop("name"))
        known = [field.name for field in fields(kind)]
        for parameter in parameters:
            if not known:
                raise InputError(f"The {self.what} '{kind.name}' has no parameters. Leave out `{parameter}`.")
            if parameter not in known:
                raise unknown(f"{kind.name} parameter", parameter, known)
        return kind(**parameters)


def name_of(spec: Spec) -> str:
    return spec if isinstance(spec, str) else spec["name"]


@cache
def _class_in(package: str, name: str) -> Any:
    module = import_module(f"{package}.{name}")
    (kind,) = (found for found in vars(module).values() if isinstance(found, type) and vars(found).get("name") == name)
    return kind
