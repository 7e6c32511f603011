"""`shipworthy show`: one case's private detail."""

from pathlib import Path

from shipworthy.contract.load import contract_file
from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.core.evidence import Sample
from shipworthy.store.home import Home
from shipworthy.store.runs import RunFolder, find_run
from shipworthy.transcripts.records import Transcript, read_transcripts


def case_detail(
    path: str | Path, case: str, run: str | None = None
) -> tuple[RunFolder, list[tuple[Sample, Transcript]]]:
    folder = find_run(Home.beside(contract_file(path)), run, any_task=True)
    if not (samples := folder.samples(case)):
        known = folder.roster().hashes
        hint = "Name a run that tried it." if case in known else did_you_mean(case, known)
        raise InputError(f"Run {folder.id} has no sample of case `{case}`. {hint}")
    transcripts = {each.repeat: each for each in read_transcripts(folder.private, case)}
    if any(sample.repeat not in transcripts for sample in samples):
        raise InputError(f"Run {folder.id} has no transcripts here: they stay where it ran.")
    samples.sort(key=lambda sample: sample.repeat)
    return folder, [(sample, transcripts[sample.repeat]) for sample in samples]
