"""Stores each sample as it ends, and knows what an interrupted run has already done."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from shipworthy.core.encoding import to_json
from shipworthy.core.evidence import Sample
from shipworthy.runner.sampler import Job
from shipworthy.store.runs import RunFolder
from shipworthy.transcripts.records import Transcript, Writer, read_transcripts, writing


class Journal:
    def __init__(self, run: RunFolder, scores: BinaryIO, transcripts: Writer, flush: bool) -> None:
        self.samples: list[Sample] = []
        self._scores, self._transcripts, self._flush = scores, transcripts, flush
        self._stored = {(s.case, s.repeat): s for s in run.samples() if _stands(s)}
        # A reply that a judge never got to is judged now. Asking again could erase a failure.
        self._unjudged: dict[tuple[str, int], Transcript] = {}
        if lacking := {key for key, sample in self._stored.items() if _lacks_marks(sample)}:
            for transcript in read_transcripts(run.private):
                if (key := (transcript.case.id, transcript.repeat)) in lacking:
                    self._unjudged[key] = transcript

    def still_to_do(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Takes stored samples as their jobs come up, so a resumed run retraces its own steps."""
        return self._resumed(jobs) if self._stored else iter(jobs)

    def add(self, sample: Sample, transcript: Transcript) -> None:
        self.write(sample, transcript)
        self.samples.append(sample)

    def write(self, sample: Sample, transcript: Transcript) -> None:
        if self._unjudged and (earlier := self._unjudged.pop((sample.case, sample.repeat), None)):
            transcript.explanations = earlier.explanations | transcript.explanations
            transcript.error = earlier.error
        self._transcripts.add(transcript)
        self._scores.write(to_json(sample) + b"\n")
        if self._flush:  # in this order, so that a stored score always has its transcript
            self._transcripts.flush()
            self._scores.flush()

    def finish(self) -> list[Sample]:
        """Every sample, with any stored one that this pass had no need to ask for."""
        return self.samples + list(self._stored.values()) if self._stored else self.samples

    def models(self) -> list[str]:
        return sorted({sample.model for sample in self.samples if sample.model})

    def _resumed(self, jobs: Iterable[Job]) -> Iterator[Job]:
        for job in jobs:
            key = job.case.id, job.repeat
            if (stored := self._stored.pop(key, None)) is None:
                yield job
            elif key in self._unjudged:
                reply = self._unjudged[key].reply
                yield job._replace(purpose=stored.purpose, reply=reply, marks=stored.marks)
            else:
                self.samples.append(stored)


@contextmanager
def journal_for(run: RunFolder, secrets: list[str], *, flush: bool) -> Iterator[Journal]:
    """`flush` hands each sample to the system at once, for samples that cost a call."""
    with run.appending_scores() as scores, writing(run.private, secrets) as transcripts:
        yield Journal(run, scores, transcripts, flush)


def _stands(sample: Sample) -> bool:
    """A missing sample is asked for again, unless it had failed a check before it broke off."""
    return sample.state != "missing" or any(mark.value == 0 for mark in sample.marks.values())


def _lacks_marks(sample: Sample) -> bool:
    return sample.state == "replied" and any(mark.value is None for mark in sample.marks.values())
