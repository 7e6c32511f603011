"""The arguments and options that commands share, and the one way that help presents any."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option
from typer.core import TyperArgument, TyperCommand

DEFAULT_CONTRACT = Path("shipworthy.yaml")
RUN = "A run's id, either end of it, or its folder."

CaseId = Annotated[str, Argument(metavar="CASE", help="A case's id.")]
CheckName = Annotated[str, Argument(metavar="CHECK", help="A judged or `score` check.")]
Run = Annotated[str | None, Argument(metavar="RUN", help=f"{RUN} Default: the latest.")]
Shards = Annotated[
    list[str] | None,
    Argument(metavar="RUN", help=f"{RUN} Give every shard of a split run. Default: the latest."),
]

ContractPath = Annotated[Path, Option("--contract", "-c", metavar="FILE", help="The contract.")]
StageName = Annotated[
    str | None,
    Option("--stage", metavar="NAME", help="Only this stage. Default: every gate on every case."),
]
Recorded = Annotated[
    list[str] | None,
    Option("--recorded", metavar="FILE", help="Use these recorded replies. Repeatable."),
]
Base = Annotated[
    str | None,
    Option(
        "--base",
        metavar="REF",
        help="The commit that the change starts from. Default: a pull request's base, in CI.",
    ),
]
Resume = Annotated[bool, Option("--resume", help="Continue the latest run where it stopped.")]
Shadow = Annotated[bool, Option("--shadow", help="Record the true verdict, but exit 0.")]
By = Annotated[str, Option("--by", metavar="NAME", help="Who answers for this.")]
Reason = Annotated[
    str, Option("--reason", metavar="TEXT", help="Why. It is committed with the ledger.")
]
Expires = Annotated[
    str, Option("--expires", metavar="DURATION", help="How long it holds, such as 3d; 30d at most.")
]
TextOrJson = Annotated[Literal["text", "json"], Option("--format", help="What to print.")]


class PlainCommand(TyperCommand):
    """Help as a manual would write it. Typer's own shows Python's types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (p for p in self.params if isinstance(p, TyperArgument) and not p.hidden)
        return ["[OPTIONS]", *(_in_usage(argument) for argument in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in ("argument", "option"):
            params = (param for param in self.get_params(ctx) if param.param_type_name == kind)
            if rows := [row for param in params if (row := help_row(param, ctx))]:
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write_dl(rows)


def help_row(param: Any, ctx: Any) -> tuple[str, str] | None:
    """How to write a parameter, and what it means. A hidden one has no row."""
    if not (record := param.get_help_record(ctx)):
        return None
    if isinstance(param, TyperArgument):
        return str(param.metavar), param.help or ""
    default = f" Default: {param.default}." if param.default and param.show_default else ""
    meaning = param.help + (" Required." if param.required else default)
    return record[0].replace("<", "").replace(">", ""), meaning


def _in_usage(argument: TyperArgument) -> str:
    name = f"{argument.metavar}{'...' * (argument.nargs != 1)}"
    return name if argument.required else f"[{name}]"
