"""Settings as pyspark.ml Params: `min_support` becomes `minSupport`, `getMinSupport` and `setMinSupport`."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, get_origin

import numpy as np
from pydantic import Field
from pydantic.alias_generators import to_camel
from pyspark.ml.param import Param, Params

from mftsc_spark.errors import UserError
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.settings.base import Settings


class ColumnSettings(AssignmentSettings):
    input_col: str = Field("text", description="The column that holds the text.")
    output_prefix: str = Field("", description="Goes before the name of each column that transform adds.")


class SettingParams(Params):
    _defaults: ClassVar[dict[str, object]] = {}

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(**{param.name: self._defaults.get(param.name) for param in self.params})

    def setParams(self, **params: Any) -> Self:
        names = [param.name for param in self.params]
        if unknown := sorted(set(params) - set(names)):
            raise UserError(f"{type(self).__name__} has no Param {unknown[0]}. It has {', '.join(names)}.")
        return self._set(**params)

    def _settings[S: Settings](self, group: type[S]) -> S:
        return group.checked(
            {name: self.getOrDefault(to_camel(name)) for name in group.model_fields}, to_camel
        )


def with_params[Stage: type[SettingParams]](*groups: type[Settings]) -> Callable[[Stage], Stage]:
    def decorate(stage: Stage) -> Stage:
        for group in groups:
            for name, field in group.model_fields.items():
                convert = _to_list if get_origin(field.annotation) is tuple else _to_plain
                add_param(stage, to_camel(name), field.description or "", convert)
                stage._defaults = {**stage._defaults, to_camel(name): field.default}
        return stage

    return decorate


def add_param(
    stage: type[SettingParams], name: str, doc: str, convert: Callable[[Any], Any] | None = None
) -> None:
    title = name[0].upper() + name[1:]
    setattr(stage, name, Param(Params._dummy(), name, doc, convert))
    setattr(stage, f"get{title}", lambda self: self.getOrDefault(name))
    setattr(stage, f"set{title}", lambda self, value: self._set(**{name: value}))


def _to_plain(value: Any) -> Any:
    """Grids are often made with numpy, whose numbers JSON cannot save."""
    return value.item() if isinstance(value, np.generic) else value


def _to_list(value: Any) -> list:
    """A set is sorted, so that the same words give the same model."""
    if isinstance(value, str):
        return [value]
    return sorted(value) if isinstance(value, set | frozenset) else list(value)
