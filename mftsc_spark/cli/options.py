"""Flags made from settings, and settings made from flags and a file."""

import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from mftsc_spark.errors import UserError
from mftsc_spark.settings.base import Settings, flag
from mftsc_spark.settings.command_settings import ClusterSettings, MineSettings
from mftsc_spark.settings.fit_settings import MINER_SETTINGS

_FILE = click.Path(exists=True, dir_okay=False)
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
_FIRST = (
    "out",
    "k",
    "detail",
    "method",
    "text",
    "id",
    "keep",
    "label",
    "time",
    "where",
    "language",
    "stop_words",
    "topics",
    "encoder",
    "vectors",
)


def options_of(settings: type[Settings], without: Collection[str] = ()) -> Callable:
    def decorate(command: Callable) -> Callable:
        names = sorted(
            (name for name in settings.model_fields if name not in without),
            key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST),
        )
        click.option("--config", type=_FILE, help="TOML file of these settings; flags win.")(command)
        for name in reversed(names):
            _option(name, settings.model_fields[name])(command)
        return command

    return decorate


def settings_from[S: Settings](kind: type[S], flags: Mapping[str, Any]) -> S:
    context = click.get_current_context()
    given = {
        name: value
        for name, value in flags.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    stored = _read_config(Path(given.pop("config")), kind) if "config" in given else {}
    if kind is ClusterSettings and (stored | given).get("method", "cohesive") == "cohesive":
        stored = {key: value for key, value in stored.items() if key not in MINER_SETTINGS}  # those of `mine`
    if "stop_words" in given:
        given["stop_words"] = _read_words(Path(given["stop_words"]))
    if "conf" in given and isinstance(from_file := stored.get("conf"), list):
        given["conf"] = (*from_file, *given["conf"])
    return kind.checked(stored | given)


def _option(name: str, field: FieldInfo) -> Callable:
    is_union = get_origin(field.annotation) in (Union, UnionType)
    kinds = (
        [kind for kind in get_args(field.annotation) if kind is not type(None)]
        if is_union
        else [field.annotation]
    )
    text = field.description or ""
    if name == "stop_words":
        return click.option(flag(name), type=_FILE, help=f"{text} A UTF-8 file.")
    if kinds == [bool]:
        return click.option(f"{flag(name)}/--no-{flag(name)[2:]}", name, default=field.default, help=text)
    if get_origin(kinds[0]) is tuple:
        return click.option(flag(name), name, multiple=True, help=f"{text} May be repeated.")
    if not field.is_required() and field.default is not None:
        text += f" Default: {field.default}."
    if get_origin(kinds[0]) is Literal:
        return click.option(flag(name), name, type=click.Choice(get_args(kinds[0])), help=text)
    if len(kinds) > 1:
        return click.option(flag(name), name, type=_count_or_share, metavar="NUMBER", help=text)
    return click.option(flag(name), name, type=kinds[0], help=text)


def _count_or_share(text: str) -> int | float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a count such as 7 or a share such as 0.07.") from None


def _read_config(path: Path, kind: type[Settings]) -> dict[str, object]:
    """One file may serve several commands: each takes the settings that it has."""
    try:
        values = {key.replace("-", "_"): value for key, value in tomllib.loads(_read(path)).items()}
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    others = {*ClusterSettings.model_fields, *MineSettings.model_fields} - set(kind.model_fields)
    values = {key: value for key, value in values.items() if key not in others}
    if isinstance(values.get("stop_words"), str):
        values["stop_words"] = _read_words(path.parent / values["stop_words"])
    if isinstance(values.get("topics"), str) and "://" not in values["topics"]:
        values["topics"] = str(path.parent / values["topics"])
    if isinstance(values.get("encoder"), str) and (folder := path.parent / values["encoder"]).is_dir():
        values["encoder"] = str(folder)
    if isinstance(values.get("conf"), dict):
        values["conf"] = list(_spark_pairs(path, values["conf"]))
    return values | {
        key: [values[key]] for key in ("text", "keep", "conf") if isinstance(values.get(key), str)
    }


def _spark_pairs(path: Path, table: dict[str, object], above: str = "") -> Iterator[str]:
    """TOML reads the key spark.driver.memory as three tables, one in another."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _spark_pairs(path, value, f"{above}{key}.")
        elif "." not in above + key:
            raise UserError(f"{key} in {path} is not a Spark setting. Move it above the line [conf].")
        elif isinstance(value, list):
            raise UserError(f"{above}{key} in {path} is a list. Write it as one string, as Spark takes it.")
        else:
            yield f"{above}{key}={str(value).lower() if isinstance(value, bool) else value}"


def read_examples(path: Path) -> list[str]:
    if path.suffix.lower() in _TABLES:
        raise UserError(
            f"--examples takes plain text, one example on each line. Save that column of {path} as .txt."
        )
    if examples := [line for line in _read(path).split("\n") if line.strip()]:
        return examples
    raise UserError(f"{path} is empty. Write one example on each line.")


def _read_words(path: Path) -> tuple[str, ...]:
    return tuple(
        word for line in _read(path).splitlines() if not line.startswith("#") for word in line.split()
    )


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it as UTF-8.") from None
