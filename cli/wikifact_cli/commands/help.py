"""Mends Typer's help, which gives a flag the value `<bool>` and breaks long choices mid-word."""

from typing import Any

from typer.core import TyperGroup

# Characters of choices that still leave room for an option's help at 80 columns.
_WIDEST = 20


class Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _label_values(self, ctx)
        return super().parse_args(ctx, args)


def _label_values(command: Any, context: Any) -> None:
    for option in command.get_params(context):
        if option.param_type_name != "option" or option.metavar is not None:
            continue
        if option.is_flag:
            option.metavar = ""
        elif len("|".join(choices := _choices(option))) > _WIDEST:
            option.metavar = "<choice>"
            option.help = f"{option.help or ''} Choices: {', '.join(choices)}.".lstrip()
    for inner in getattr(command, "commands", {}).values():
        _label_values(inner, context)


def _choices(option: Any) -> list[str]:
    # Typer's releases differ in which of the two they have.
    described = getattr(option, "type_descriptor", None) or option.type
    return [str(getattr(one, "value", one)) for one in getattr(described, "choices", None) or ()]
