"""Names the product under test, so that evidence and sign-offs bind to exactly it."""

from shipworthy.contract.contract import Contract
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError, InputError, Problem
from shipworthy.core.evidence import Candidate
from shipworthy.core.options import listed
from shipworthy.formats.folder import file_digest
from shipworthy.hosts.worktree import snapshot

OTHER_IMPORTS = "ran other code: the application imports a file that has changed since"


def candidate_of(contract: Contract) -> Candidate:
    spec, application = contract.spec, contract.application
    data = application.data - contract.yardstick.named - {contract.path}
    loose = set() if spec.watch else application.code | data
    try:
        watched = snapshot(contract.root, listed(spec.watch), loose - contract.product.named)
    except FieldError as error:
        line = contract.document.line(("watch",))
        raise InputError(Problem(f"watch: {error}", contract.path.name, line)) from None
    files = digest((watched.files, contract.product.digests()))
    target = digest((contract.target.key, contract.target.identity(), spec.hooks))
    imported = sorted(map(file_digest, application.code))
    return Candidate(
        fingerprint=digest((files, target, spec.versions)),
        files=files,
        target=target,
        versions=spec.versions,
        imports=digest(imported) if imported else "",
        commit=watched.commit,
        dirty=watched.dirty,
    )


def imports_differ(then: Candidate, now: Candidate) -> bool:
    """Not every stored run has recorded them."""
    return then.imports not in ("", now.imports)
