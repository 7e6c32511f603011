"""Detached SSH signatures over a ledger event's id, which is a hash of the whole event."""

import subprocess
import tempfile
from pathlib import Path

from shipworthy.core.errors import InputError

NAMESPACE = "shipworthy-ledger"
"""A signature that the same key made for git or anything else is worth nothing here."""


def sign(event_id: str, key: Path) -> str:
    """`key` is a private key, or the public half of one that an agent holds."""
    if not key.is_file():
        raise InputError(f"--key: there is no file `{key}`.")
    done = _keygen(event_id, "sign", "-f", str(key))
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or ["ssh-keygen failed"])[-1]
        raise InputError(f"--key: `{key}` cannot sign: {cause}")
    return done.stdout


def is_signed(event_id: str, signature: str, public_key: str) -> bool:
    kind_and_key = " ".join(public_key.split()[:2])
    with tempfile.TemporaryDirectory() as folder:
        signers, signed = Path(folder, "signers"), Path(folder, "signature")
        signers.write_bytes(f"member {kind_and_key}\n".encode())
        signed.write_bytes(signature.encode())
        asked = ("-f", str(signers), "-I", "member", "-s", str(signed))
        return not _keygen(event_id, "verify", *asked).returncode


def _keygen(message: str, action: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["ssh-keygen", "-Y", action, "-n", NAMESPACE, *arguments]
    try:
        return subprocess.run(
            command, input=message, capture_output=True, text=True, errors="replace", check=False
        )
    except FileNotFoundError:
        raise InputError("A role has an `ssh_key`, so install `ssh-keygen` (OpenSSH).") from None
