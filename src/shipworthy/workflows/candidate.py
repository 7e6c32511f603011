"""Names the product under test, so that evidence and sign-offs bind to exactly it."""

from shipworthy.contract.contract import Contract
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError, InputError, Problem
from shipworthy.core.evidence import Candidate
from shipworthy.core.options import listed
from shipworthy.hosts.worktree import snapshot


def candidate_of(contract: Contract) -> Candidate:
    spec = contract.spec
    try:
        watched = snapshot(contract.root, listed(spec.watch))
    except FieldError as error:
        line = contract.document.line(("watch",))
        raise InputError(Problem(f"watch: {error}", contract.path.name, line)) from None
    files = digest((watched.files, contract.product.digests()))
    target = digest((contract.target.key, contract.target.identity(), spec.hooks))
    return Candidate(
        fingerprint=digest((files, target, spec.versions)),
        files=files,
        target=target,
        versions=spec.versions,
        commit=watched.commit,
        dirty=watched.dirty,
    )
