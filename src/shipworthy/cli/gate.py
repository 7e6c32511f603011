"""`run`, `decide` and `show`."""

from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import (
    DEFAULT_CONTRACT,
    Base,
    CaseId,
    ContractPath,
    Recorded,
    Resume,
    Run,
    Shadow,
    Shards,
    StageName,
)
from shipworthy.cli.outputs import AnyFormat, OutputFiles, Outputs
from shipworthy.core.errors import InputError

app = typer.Typer()


@app.command()
def run(
    stage: StageName = None,
    recorded: Recorded = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="CASE", help="Only this case, so not for a release. Repeatable."),
    ] = None,
    base: Base = None,
    resume: Resume = False,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Gather one of N parts; `decide` merges them."),
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Take the samples on a Dask cluster.")
    ] = None,
    shadow: Shadow = False,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: AnyFormat = "text",
    output: OutputFiles = None,
) -> None:
    """Gather evidence and decide."""
    from shipworthy.workflows import run as workflow

    if shard:
        from shipworthy.cli.shard import finish_shard
        from shipworthy.workflows.shard import gather_shard, parse_shard

        for option, given in {"--case": case, "--dask": dask, "--output": output}.items():
            if given:
                why = "only `decide` gives the verdict"
                raise InputError(f"{option} does not go with --shard: {why}.")
        part = parse_shard(shard)
        evidence = console.run_sealed(
            lambda progress: gather_shard(
                contract, stage, recorded or (), part, resume, progress, base
            )
        )
        finish_shard(evidence, part, format, shadow)
    outputs = Outputs(format, output, contract)
    decision = console.run_sealed(
        lambda progress: workflow.run(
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
    runs: Shards = None,
    base: Base = None,
    shadow: Shadow = False,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: AnyFormat = "text",
    output: OutputFiles = None,
) -> None:
    """Decide again from stored evidence, with no model calls."""
    from shipworthy.workflows import decide as workflow

    outputs = Outputs(format, output, contract)
    console.seal()
    outputs.finish(workflow.decide(contract, runs or (), base=base, shadow=shadow))


@app.command()
def show(case: CaseId, run: Run = None, contract: ContractPath = DEFAULT_CONTRACT) -> None:
    """Show one case's prompts, answers and explanations. This is private content."""
    from shipworthy.report.private.case import render_case
    from shipworthy.workflows.show import case_detail

    folder, samples = case_detail(contract, case, run)
    console.out(render_case(folder.id, samples, console.screen()))
