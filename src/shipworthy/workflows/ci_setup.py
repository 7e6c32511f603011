"""`init --ci`: the pipeline, its code owners, and the role that guards the contract."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, StrictUndefined

from shipworthy.contract.load import contract_file, read_document
from shipworthy.contract.variables import named_in
from shipworthy.core.errors import InputError
from shipworthy.formats.text import read_text
from shipworthy.formats.yaml import parse_yaml
from shipworthy.hosts.git import Repository
from shipworthy.workflows.contracts import is_contract
from shipworthy.workflows.signer import UNWATCHED

Host = Literal["github", "gitlab"]

_PIPELINES = {"github": ".github/workflows/shipworthy.yml", "gitlab": ".gitlab/shipworthy.yml"}
_INCLUDE = f"include:\n  - local: {_PIPELINES['gitlab']}\n"
_NIGHTLY = {"attempts": "independent", "cache": False}
_KEYS = {
    "openai": ["OPENAI_API_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY"],
    "google": ["GOOGLE_API_KEY"],
    "bedrock": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"],
    "s3": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
}
_NEEDLESS_QUOTES = re.compile(r'"(?!null"|true"|false")([a-z_]+)"')
_SET_BY_HOST = re.compile(r"(GITHUB|RUNNER|GITLAB|CI)_.*|CI|HOME|PATH|PWD|USER")


def write_ci(contract_path: Path, host: Host) -> list[Path]:
    """The files that were written. One that exists is left alone, but for the contract.

    The contract gains the `maintainers` role and the stages that CI runs, if it lacks them.
    """
    setup, written = _Setup(contract_path, host), []
    wanted = {setup.pipeline: setup.render(), setup.owners: setup.owner_lines()}
    if host == "gitlab":
        wanted[setup.top / ".gitlab-ci.yml"] = _INCLUDE
    for path, text in wanted.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            written.append(path)
    before = setup.path.read_bytes().decode()  # as bytes, to keep its line endings
    after = _with_entry(before, "stages", "nightly", _NIGHTLY)
    for stage in ("release", "merge", "pr"):
        after = _with_entry(after, "stages", stage, {})
    after = _with_entry(after, "roles", "maintainers", [setup.maintainer()])
    if after != before:
        setup.path.write_bytes(after.encode())
        written.append(setup.path)
    return written


def remaining_steps(contract_path: Path, host: Host) -> list[str]:
    """What the user must still do after `write_ci`, as sentences."""
    setup = _Setup(contract_path, host)
    owners, root = setup.owners.relative_to(setup.top), setup.top / ".gitlab-ci.yml"
    steps = list(_gitlab_steps(read_text(root, root.name))) if host == "gitlab" else []
    if not re.search(r"^[^#\n]*\.shipworthy/", read_text(setup.owners, str(owners)), re.MULTILINE):
        steps.append(f"In {owners}, give an owner to: {' '.join(setup.guarded())}")
    if not setup.members():
        steps.append("Add a `maintainers` role to the contract.")
    elif not any(isinstance(m, dict) and m.keys() & {"github", "ssh_key"} for m in setup.members()):
        steps.append("Give each maintainer a `github` login or an `ssh_key`, so it can be checked.")
    elif name := setup.sole_reviewer():
        steps.append(
            f"Before you merge this, give {name} an `ssh_key` in `roles`, or add a second "
            f"maintainer there and in {owners}. Nobody can review their own pull request, so "
            f"{name} alone could approve no change of their own to the contract, that one included."
        )
    if not setup.data.get("watch"):
        steps.append(UNWATCHED)
    if names := [name for group in setup.environment() for name in group]:
        steps.append(f"Pass these to the job as CI secrets: {', '.join(names)}.")
    return [
        *steps,
        "List Shipworthy in your requirements, or set the CI variable SHIPWORTHY_REQUIREMENT.",
        "Make the `shipworthy` job required. With two or more code owners, require their review.",
    ]


def _gitlab_steps(theirs: str) -> Iterator[str]:
    if _PIPELINES["gitlab"] not in theirs:
        yield f"Add `local: {_PIPELINES['gitlab']}` under `include` in .gitlab-ci.yml."
    if re.search(r"^[^#\n]*\b(workflow|rules|only|except):", theirs, re.MULTILINE):
        yield (
            "Only its own pipeline gates a merge request. See that your `workflow`, `rules`, "
            "`only` and `except` let each job that must pass run on `merge_request_event`."
        )


class _Setup:
    def __init__(self, contract_path: Path, host: Host) -> None:
        self.path, self.host = Path(os.path.abspath(contract_file(contract_path))), host
        self.data = read_document(self.path).data
        self.repository = Repository.holding(self.path.parent)
        self.top = self.repository.top if self.repository else self.path.parent
        self.pipeline = self.top / _PIPELINES[host]
        places = [self.top / folder / "CODEOWNERS" for folder in (f".{host}", "", "docs")]
        self.owners = next((place for place in places if place.exists()), places[0])

    def render(self) -> str:
        # GitHub's own expressions use braces.
        delimiters = "<%", "%>", "<<", ">>"
        jinja = Environment(
            *delimiters, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
        )

        def filled(name: str, **values: object) -> str:
            source = (files("shipworthy.hosts") / "templates" / name).read_text(encoding="utf-8")
            return jinja.from_string(source).render(values)

        secrets, variables = self.environment()
        default = self.git("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        usual = self.git("branch", "--list", "main", "master", "--format=%(refname:short)").split()
        return filled(
            f"{self.host}.yml.j2",
            branch=default.removeprefix("origin/") or next(iter(usual), "main"),
            python=f"{sys.version_info.major}.{sys.version_info.minor}",
            install=filled("install.sh.j2", requirements=self.requirements()).rstrip(),
            secrets=secrets,
            variables=variables,
            unusual="" if is_contract(self.path.name) else f" -c {self.quoted(self.path)}",
        )

    def requirements(self) -> Iterator[str]:
        for folder in dict.fromkeys([self.top, self.path.parent]):
            project = folder / "pyproject.toml"
            if (folder / "requirements.txt").is_file():
                yield f"-r {self.quoted(folder / 'requirements.txt')}"
            elif project.is_file() and re.search(rb"\[(project|build-)", project.read_bytes()):
                yield f"-e {self.quoted(folder)}"

    def environment(self) -> tuple[list[str], list[str]]:
        """The providers' keys that the contract implies, and the variables that it names."""
        text = json.dumps(self.data)
        named = set(filter(str.isascii, named_in(self.data)))
        used = re.findall(r'"(?:model|store)": "(?:\$\{\w+:-)?([a-z0-9]+)[\w-]*:', text)
        keys = {key for name in used for key in _KEYS.get(name, [f"{name.upper()}_API_KEY"])}
        keys -= {f"{scheme}_API_KEY" for scheme in re.findall(r"(\w+)://", text.upper())}
        return sorted(keys), sorted(n for n in named - keys if not _SET_BY_HOST.fullmatch(n))

    def members(self) -> list[Any]:
        return list((self.data.get("roles") or {}).get("maintainers") or [])

    def sole_reviewer(self) -> str | None:
        """The only maintainer, if nothing but a review can verify them."""
        match self.members():
            case [{"name": name, "github": _} as member] if not member.get("ssh_key"):
                return str(name)
        return None

    def maintainer(self) -> str | dict[str, str]:
        """Whoever sets the gate up."""
        hidden = re.match(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com", self.email())
        login = self.git("config", "github.user") or (hidden[1] if hidden else "")
        if login and self.host == "github":
            return {"name": login, "github": login}
        return self.git("config", "user.name") or "maintainer"

    def guarded(self) -> list[str]:
        paths = [self.path, self.path.parent / ".shipworthy", self.pipeline, self.owners]
        paths += [self.top / ".gitlab-ci.yml"] if self.host == "gitlab" else []
        names = [f"/{path.relative_to(self.top).as_posix()}".replace(" ", "\\ ") for path in paths]
        return [f"{name}/" if name.endswith("/.shipworthy") else name for name in names]

    def owner_lines(self) -> str:
        members = self.members() or [self.maintainer()]
        logins = [f"@{m['github']}" for m in members if isinstance(m, dict) and m.get("github")]
        owners = " ".join(logins if self.host == "github" else []) or self.email()
        line = "{} {}\n" if owners else "# {} @your-team\n"
        head = "# Who must review a change to the release gate. The last matching line wins.\n"
        return head + "".join(line.format(path, owners) for path in self.guarded())

    def email(self) -> str:
        return self.git("config", "user.email")

    def git(self, *arguments: str) -> str:
        said = self.repository.run(*arguments).stdout if self.repository else b""
        return os.fsdecode(said).strip()

    def quoted(self, path: Path) -> str:
        relative = path.relative_to(self.top).as_posix()
        return shlex.quote(relative if relative == "." else f"./{relative}")


def _with_entry(text: str, section: str, key: str, value: object) -> str:
    """The contract with one more entry, and with its comments and layout as they were.

    Each usual layout is tried, and the one that reads back as intended is taken.
    """
    data = _read(text)
    if data is None or key in (data.get(section) or {}):
        return text
    wanted = {**data, section: {**(data.get(section) or {}), key: value}}
    plain = _NEEDLESS_QUOTES.sub(r"\1", json.dumps(value, ensure_ascii=False))
    entry, end = f"{key}: {plain}", "\r\n" if "\r\n" in text else "\n"
    tries = [f"{text.rstrip()}{end}{end}{section}:{end}  {entry}{end}"]
    if block := re.search(rf"^{section}:[ \t]*(?:#.*)?\r?\n", text, re.MULTILINE):
        indent = re.match(r"(?:\s*(?:#.*)?\n)*( +)\S", text[block.end() :])
        line = f"{indent[1] if indent else '  '}{entry}{end}"
        tries.append(text[: block.end()] + line + text[block.end() :])
    if flow := re.search(rf"^{section}:\s*\{{", text, re.MULTILINE):
        tries.append(f"{text[: flow.end()]}{entry}, {text[flow.end() :]}")
    return next((edited for edited in tries if _read(edited) == wanted), text)


def _read(text: str) -> Any:
    try:
        return parse_yaml(text.removeprefix("\ufeff"), "the contract").data
    except InputError:
        return None
