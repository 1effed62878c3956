"""Finding the command that was asked for, and telling its ids from its options."""

import re
from importlib import import_module
from typing import Any

from typer import Typer
from typer.core import TyperGroup
from typer.main import get_command


def lazy_group(modules: dict[str, str]) -> type[TyperGroup]:
    """A group that imports a command's module only when that command is needed.

    `modules` gives each command's module in `hinrec.cli`. The command is that module's `app`, a
    group of subcommands, or else its function of the same name.
    """

    class LazyGroup(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            settings["commands"] = dict.fromkeys(modules)  # just the names
            super().__init__(**settings)

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            return _built(cmd_name, modules[cmd_name]) if cmd_name in modules else None

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            name, command, words = super().resolve_command(ctx, args)
            if command and not isinstance(command, TyperGroup):
                words = _arguments_last(words, command.params)
            return name, command, words

    return LazyGroup


def _built(name: str, module_name: str) -> Any:
    module = import_module(f"hinrec.cli.{module_name}")
    parent = Typer(add_completion=False, rich_markup_mode=None, callback=lambda: None)
    if hasattr(module, "app"):
        parent.add_typer(module.app, name=name)
    else:
        parent.command(name)(getattr(module, name.replace("-", "_")))
    return get_command(parent).commands[name]  # type: ignore[attr-defined]


def _arguments_last(words: list[str], parameters: list[Any]) -> list[str]:
    """Move the arguments behind `--`, so that an id such as `-hK9` or `--7e1` is not an option.

    An option is `-h`, `-n`, `-n5`, or two dashes and lower-case words, with or without `=value`.
    """
    with_value = {
        flag
        for each in parameters
        if each.param_type_name == "option" and not each.is_flag
        for flag in each.opts
    }
    options: list[str] = []
    arguments: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += rest
        elif word in with_value:
            if (value := next(rest, None)) is None:
                return [*options, word]  # the parser says that its value is missing
            options += word, value
        elif re.fullmatch(r"(?s)-h|-n\d*|--[a-z][a-z-]*(=.*)?", word):
            options.append(word)
        else:
            arguments.append(word)
    return [*options, "--", *arguments]
