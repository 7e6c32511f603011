"""Encrypts the report to age or SSH public keys."""

from collections.abc import Iterable, Mapping
from typing import Any

from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.core.policy import Member


class Recipients:
    """Public keys, and the SSH keys of the members of roles."""

    def __init__(self, given: Iterable[str], roles: Mapping[str, list[Member]]) -> None:
        self.keyless: list[str] = []
        """Members of the roles who will not be able to open the report."""
        self.keys: dict[str, Any] = {}
        for name in given:
            if name in roles:
                self._add_role(name, roles[name])
            elif name.startswith(("age1", "ssh-", "ecdsa-", "sk-")):
                self._add(name, f"The recipient `{name[:24]}…`")
            else:  # not quoted, since it may be a private key
                hint = did_you_mean(name, roles) if roles else "The contract has no roles."
                raise InputError(
                    "A recipient of the report is neither a public key (age1…, ssh-ed25519 …, "
                    f"ssh-rsa …) nor a role. {hint}"
                )

    def encrypt(self, data: bytes) -> bytes:
        encrypted: bytes = _pyrage().encrypt(data, list(self.keys.values()))
        return encrypted

    def _add_role(self, role: str, members: list[Member]) -> None:
        if not any(member.ssh_key for member in members):
            raise InputError(f"Nobody in `{role}` has an `ssh_key` to encrypt the report to.")
        for member in members:
            if member.ssh_key:
                self._add(member.ssh_key, f"The `ssh_key` of {member.name}")
            else:
                self.keyless.append(member.name)

    def _add(self, key: str, subject: str) -> None:
        pyrage, key = _pyrage(), key.strip()
        kind = pyrage.x25519 if key.startswith("age1") else pyrage.ssh
        try:
            self.keys[key] = kind.Recipient.from_str(key)
        except pyrage.RecipientError:
            raise InputError(
                f"{subject} cannot be encrypted to. Give a whole age, ssh-ed25519 or ssh-rsa "
                "public key."
            ) from None


def _pyrage() -> Any:
    try:
        import pyrage
    except ImportError:
        raise InputError("Encrypting the report needs pyrage: pip install pyrage") from None
    return pyrage
