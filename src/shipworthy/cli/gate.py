"""`run`, `decide` and `show`."""

from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded, Resume, StageName
from shipworthy.cli.outputs import FormatOption, OutputOption, Outputs, ShadowOption

app = typer.Typer()

BaseOption = Annotated[
    str | None,
    typer.Option(
        "--base",
        metavar="REF",
        help="Compare contract, cases and ledger with it. Default: a pull request's base.",
    ),
]


@app.command()
def run(
    contract: ContractPath = DEFAULT_CONTRACT,
    stage: StageName = None,
    recorded: Recorded = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this case. Such a run cannot authorise a release."),
    ] = None,
    base: BaseOption = None,
    resume: Resume = False,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Gather one of N parts; `decide` merges them."),
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Take the samples on a Dask cluster.")
    ] = None,
    shadow: ShadowOption = False,
    format: FormatOption = "text",
    output: OutputOption = None,
) -> None:
    """Gather evidence and decide."""
    from shipworthy.workflows import run as workflow
    from shipworthy.workflows.loop import run_to_end

    if shard:
        from shipworthy.cli.shard import run_shard

        refused = {"--case": case, "--dask": dask, "--output": output}
        run_shard(contract, stage, recorded or [], shard, resume, shadow, format, refused, base)
    outputs = Outputs(format, output, contract)
    console.seal()
    with console.progress() as progress:
        decision = run_to_end(
            workflow.run(
                contract,
                stage=stage,
                recorded=recorded or (),
                cases=case or (),
                base=base,
                resume=resume,
                shadow=shadow,
                dask=dask,
                progress=progress,
            )
        )
    outputs.finish(decision)


@app.command()
def decide(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN...", help="A run, or all of its shards. Default: the latest."),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    base: BaseOption = None,
    shadow: ShadowOption = False,
    format: FormatOption = "text",
    output: OutputOption = None,
) -> None:
    """Decide again from stored evidence, with no model calls."""
    from shipworthy.workflows import decide as workflow

    outputs = Outputs(format, output, contract)
    console.seal()
    outputs.finish(workflow.decide(contract, runs or (), base=base, shadow=shadow))


@app.command()
def show(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id.")],
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="Default: the latest.")] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
) -> None:
    """Show one case's prompts, answers and explanations. This is private content."""
    from shipworthy.report.private.case import render_case
    from shipworthy.workflows.show import case_detail

    folder, samples = case_detail(contract, case, run)
    console.out(render_case(folder.id, samples, console.screen()))
