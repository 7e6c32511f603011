"""`${VAR}` and `${VAR:-default}` in a contract."""

import os
import re
from typing import Any

from shipworthy.contract.parse import Problems
from shipworthy.core.encoding import to_text
from shipworthy.formats.yaml import KeyPath

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^{}]*))?\}")
CREDENTIALS = ("api_key", "headers")
"""Only a call needs these, and then their absence is missing evidence."""
APPLICATIONS = ("target", "against", "versions")
"""Only a command that calls the application, or names the candidate, needs these."""
_PRODUCT = ("target", "versions")
"""The fingerprint covers these."""
_DEPLOYMENT = ("judges", "against", "traffic", "store", "report", "base_url", "api_key")


def expand(value: Any, problems: Problems, spared: tuple[str, ...], path: KeyPath = ()) -> Any:
    """Fill in variables. `$${VAR}` stays as the text `${VAR}`.

    An empty variable is unset, since that is how CI hosts pass a secret that they lack or withhold.
    Under a `spared` key, an unset variable stays as it is written.
    """
    if isinstance(value, dict):
        return {key: expand(item, problems, spared, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, problems, spared, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, str):
        return value

    def fill(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        if is_set(name):
            return os.environ[name]
        if default is not None:
            return default
        if not any(step in spared for step in path):
            problems.add(path, f"`{name}` is not set. Export it, or write `${{{name}:-default}}`")
        return match[0]

    return _VARIABLE.sub(fill, value)


def is_set(name: str) -> bool:
    return bool(os.environ.get(name))


def named_in(value: object) -> set[str]:
    """The variables that some part of a contract, as it is written, reads."""
    return {name for escaped, name, _ in _VARIABLE.findall(to_text(value)) if not escaped}


def portable(written: Any, expanded: Any) -> Any:
    """The contract as it is hashed: expanded, but for addresses and secrets, which vary by job."""
    rules = {key: item for key, item in written.items() if key not in _PRODUCT}
    return _addresses_unexpanded(rules, expanded)


def _addresses_unexpanded(written: Any, expanded: Any) -> Any:
    if not isinstance(written, dict):
        return expanded
    return {
        key: item if key in _DEPLOYMENT else _addresses_unexpanded(item, expanded[key])
        for key, item in written.items()
    }
