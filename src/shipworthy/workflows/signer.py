"""One person at the ledger: the decision that they answer, and their signature."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from shipworthy.contract.load import contract_file, load_contract, read_document
from shipworthy.core.errors import InputError, Problem
from shipworthy.core.event import Event
from shipworthy.core.finding import Decision
from shipworthy.core.policy import Policy
from shipworthy.decision.people import Roles, credentials
from shipworthy.formats.text import read_text
from shipworthy.hosts.git import Repository
from shipworthy.report.public.signoff import Receipt
from shipworthy.store.home import Home, decode_record
from shipworthy.store.ledger import file_to_commit, identified, record
from shipworthy.store.runs import find_run
from shipworthy.workflows.decide import full_runs
from shipworthy.workflows.standing import records_of

E = TypeVar("E", bound=Event)

UNWATCHED = (
    "Without `watch`, every tracked file is part of the candidate, so an unrelated merge or a "
    "committed report voids a sign-off. List your application's files under `watch`."
)


class Signer:
    """One person, about to add to one contract's ledger."""

    def __init__(self, path: str | Path, by: str, reason: str, key: Path | None = None) -> None:
        if not by.strip() or not reason.strip():
            raise InputError("--by and --reason may not be blank: someone has to answer for this.")
        self.path, self.home = path, Home.beside(contract_file(path))
        self.by, self.reason, self.key = by.strip(), reason.strip(), key
        self.now = datetime.now(UTC)

    def record(self, events: Sequence[E], entitled: Sequence[str], roles: Roles) -> Receipt:
        keys, logins = credentials(self.by, entitled, roles)
        if keys and self.key is None:
            raise InputError(f"{self.by} has an `ssh_key`, so must sign: give --key FILE.")
        if self.key:
            events = [self._signed(identified(event), self.key, keys) for event in events]
        kept = [record(self.home, event) for event in events]
        return Receipt(
            events=list(kept),
            files=[file_to_commit(self.home, event) for event in kept],
            verified=bool(keys),
            reviewer=logins[0] if logins and not keys else None,
        )

    def cautions(self) -> list[str]:
        """What would void a sign-off unexpectedly."""
        watch = read_document(contract_file(self.path)).data.get("watch")
        return [UNWATCHED] if not watch and Repository.holding(self.home.path.parent) else []

    def _signed(self, event: E, key: Path, public_keys: list[str]) -> E:
        from shipworthy.hosts.signatures import is_signed, sign

        if not public_keys:
            raise InputError(f"--key: {self.by} has no `ssh_key` in `roles` to verify it with.")
        signature = sign(event.id, key)
        if not any(is_signed(event.id, signature, public) for public in public_keys):
            raise InputError(f"--key: `{key}` is not the `ssh_key` of {self.by}.")
        return replace(event, signature=signature)

    def decision(self, run: str | None, file: Path | None) -> Decision:
        """By default the latest that could authorise a release."""
        if run and file:
            raise InputError("Give --run or --decision, not both.")
        if file:
            if not file.is_file():
                raise InputError(Problem("there is no such file", str(file)))
            return decode_record(read_text(file, str(file)).encode(), Decision, str(file))
        for folder in [find_run(self.home, run)] if run else full_runs(self.home):
            if found := folder.decision():
                return found
        raise InputError("There is no decision yet. Run first, or give CI's with --decision FILE.")

    def policy(self, decision: Decision) -> tuple[Policy, set[str]]:
        """With the base's roles, and the ids of its cases. CI's replies need not be here."""
        manifest = decision.manifest
        try:
            contract = load_contract(
                self.path, stage=manifest.stage, recorded=manifest.recorded, needs_target=False
            )
        except InputError:
            if not manifest.recorded:
                raise
            contract = load_contract(self.path, stage=manifest.stage, needs_target=False)
        seen = (case for row in decision.gates for case in (*row.failed_cases, *row.unscored_cases))
        policy = contract.policy(manifest.stage)
        with suppress(InputError):  # CI's base may not be in this clone
            if decision.base and (base := records_of(contract, manifest.stage, decision.base).base):
                policy.roles |= base.roles or {}
        return policy, {*contract.cases.ids, *seen}
