"""A loaded, valid contract."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import asdict, replace

from shipworthy.checks.base import Judge
from shipworthy.contract.application import Application, application_of
from shipworthy.contract.case_files import named_files
from shipworthy.contract.cases import Cases
from shipworthy.contract.checks import BoundCheck
from shipworthy.contract.spec import Sampling, Spec, Stage
from shipworthy.core.encoding import digest
from shipworthy.core.options import listed
from shipworthy.core.policy import CheckFacts, Gate, Policy
from shipworthy.formats.folder import Folder, file_digest
from shipworthy.formats.templates import template
from shipworthy.formats.yaml import Document
from shipworthy.targets.base import Target


@dataclass
class Contract:
    path: Path
    document: Document
    """As it is written, with variables unexpanded."""
    spec: Spec
    hash: str
    target: Target
    judges: dict[str, Judge]
    rivals: list[Target]
    cases: Cases
    checks: dict[str, BoundCheck]
    gates: dict[str, Gate]
    """Each names its checks, and the implied gates are included."""
    selected: dict[str, frozenset[str]]
    """The ids that each gate's `where` matches."""
    sweeping: frozenset[str]
    recorded: list[str]
    """The files that replaced the target's for this run."""
    product: Folder
    """Knows the files that the target and hooks name."""
    yardstick: Folder
    """Knows the files that cases, checks and judges name."""
    notes: list[str]

    @property
    def root(self) -> Path:
        return self.path.parent

    @property
    def name(self) -> str:
        return self.spec.name or self.root.name

    @cached_property
    def facts(self) -> dict[str, CheckFacts]:
        return {name: bound.facts() for name, bound in self.checks.items()}

    def reads(self) -> set[str]:
        """The fields of a case that the target or a check reads."""
        return set(self.target.reads()).union(*(bound.reads() for bound in self.checks.values()))

    @property
    def reads_any_column(self) -> bool:
        """Users' code gets the whole case. Recorded rows' other columns are about the reply."""
        kinds = {check.type for bound in self.checks.values() for check in bound.instances}
        return bool(self.spec.cases) and bool(self.spec.hooks or "python" in kinds)

    @cached_property
    def application(self) -> Application:
        argv = getattr(self.target, "command", None) or getattr(self.target, "start", None)
        return application_of(self.product, argv or [])

    def case_files(self, deleted: Collection[Path] = ()) -> dict[str, list[Path]]:
        """The files that each case names, but for those that are the product or the contract."""
        columns = None if self.reads_any_column else self.reads()
        if not (named := named_files(self.cases, columns, self.root, deleted)):
            return {}
        others = {self.path, *self.product.named, *self.yardstick.named, *self.application.code}
        own = {case: [f for f in files if f not in others] for case, files in named.items()}
        return {case: files for case, files in own.items() if files}

    @cached_property
    def case_hashes(self) -> dict[str, str]:
        hashes, content = self.cases.hashes(self.reads()), cache(file_digest)
        for case, files in self.case_files().items():
            hashes[case] = digest((hashes[case], sorted(map(content, files))))[:16]
        return hashes

    @cached_property
    def case_set(self) -> str:
        """A hash of the cases, and of whatever in them steers the gates."""
        steering = {
            case.id: (case.severity, case.tags, case.eval_methods)
            for case in self.cases
            if case.severity != "routine" or case.tags or case.eval_methods is not None
        }
        return digest((self.case_hashes, steering))

    @property
    def secrets(self) -> list[str]:
        targets = [self.target, *self.rivals, *(judge.target for judge in self.judges.values())]
        targets += [t for bound in self.checks.values() for t in bound.first.calls()]
        return [secret for target in targets for secret in target.secrets()]

    def report_url(self, run: str) -> str | None:
        url = self.spec.report and self.spec.report.url
        return str(template(url)({"run": run, "name": self.name})) if url else None

    def stage(self, name: str | None) -> Stage:
        """A stage's settings, completed from the top of the contract."""
        stage = self.spec.stages[name] if name else Stage()
        unset = [key for key in Sampling.__struct_fields__ if asdict(stage)[key] is None]
        return replace(stage, **{key: getattr(self.spec, key) for key in unset})

    def policy(self, stage: str | None) -> Policy:
        """What deciding needs at a stage. Without one, every gate applies."""
        attempts, given = self.stage(stage).attempts, os.path.relpath(self.path)
        in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        return Policy(
            name=self.name,
            contract=self.hash,
            gates={
                name: gate
                for name, gate in self.gates.items()
                if stage is None or gate.stages is None or stage in listed(gate.stages)
            },
            checks=self.facts,
            sweeping=self.sweeping,
            lines={name: self.document.line(("gates", name)) for name in self.spec.gates},
            roles=self.spec.members,
            false_block_rate=self.spec.false_block_rate,
            locator=[] if given == "shipworthy.yaml" else ["-c", given],
            sticky=attempts == "sticky" if attempts else in_ci,
        )
