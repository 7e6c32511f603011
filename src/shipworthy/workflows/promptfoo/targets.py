"""One prompt and one provider as the contract's target, and what a case must send to it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shipworthy.core.errors import InputError
from shipworthy.workflows.promptfoo import nunjucks
from shipworthy.workflows.promptfoo.config import FILE, Config, Lost, Node
from shipworthy.workflows.promptfoo.prompts import read_prompts
from shipworthy.workflows.promptfoo.providers import (
    http_target,
    identity,
    model_target,
    without_credentials,
)

MODULE = "promptfoo_target"
JUDGE = "openai:gpt-4.1"

_PLACEHOLDER = '''"""Stands in for a prompt or provider that was not converted."""

from shipworthy import Unavailable


def answer(input, context=None):
    raise Unavailable(advice="Call your application in promptfoo_target.py.", permanent=True)
'''
_ECHO = '"""The `echo` provider."""\n\n\ndef answer(input):\n    return input\n'
_ADAPTER = '''"""Calls a promptfoo Python provider."""

import asyncio
import inspect
import json
import runpy
import sys
from pathlib import Path

from shipworthy import Reply

PROVIDER = Path(__file__).parent / {path!r}
OPTIONS = {options!r}

sys.path.insert(0, str(PROVIDER.parent))
call = runpy.run_path(str(PROVIDER))[{function!r}]


def answer(input, context):
    result = call(input if isinstance(input, str) else json.dumps(input), OPTIONS, context)
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    return Reply(result.get("output"), cost_usd=result.get("cost"), error=result.get("error"))
'''


@dataclass
class Application:
    target: dict[str, Any]
    module: str | None = None
    """The source of the Python file that the target names."""
    prompt: Any = None
    """Set if each case holds the rendered prompt, because the contract cannot render it."""
    held: tuple[tuple[str, str], ...] = ()
    """Each template that the contract holds, as promptfoo has it and as the contract does."""
    rewrites_output: bool = False

    def request(self, variables: dict[str, Any]) -> dict[str, Any]:
        if self.prompt is None:  # Nunjucks prints a missing variable as nothing
            names = {name for theirs, _ in self.held for name in nunjucks.names_in(theirs)}
            row = {"input": variables | dict.fromkeys(sorted(names - variables.keys()), "")}
            for theirs, ours in self.held:
                nunjucks.require_alike(theirs, variables, ours, row)
            return row
        asked = nunjucks.rendered(self.prompt, variables)
        if not asked:
            raise Lost("A test's prompt is empty")
        return {"input": asked, "context": {"vars": variables}}


def build_application(config: Config, out: Path, prompt: int, provider: int) -> Application:
    key = "targets" if "targets" in config.root.value else "providers"
    providers = [(node, node) for node in _providers(config.root.get(key), config)]
    prompt_node, text = _chosen(list(read_prompts(config)), prompt, "prompt", config)
    node, _ = _chosen(providers, provider, "provider", config)
    try:
        found = _provider(config.resolved(node), config, out)
    except Lost as lost:
        found = _placeholder(node, lost, config)
    try:
        if isinstance(text, Lost):
            raise text
        if not ("model" in found.target and _hold_prompt(found, text)):
            nunjucks.names_in(text if isinstance(text, str) else "")
            found.prompt = text
            if not (isinstance(text, str) and re.fullmatch(r"\{\{\s*\w+\s*\}\}", text)):
                so = "so a later edit to it is not tested"
                config.lose(prompt_node, f"The prompt is rendered into each case, {so}")
    except Lost as lost:
        return _placeholder(prompt_node, lost, config)
    return found


def build_judge(config: Config) -> dict[str, Any]:
    node = config.root.get("defaultTest")
    try:
        node = config.resolved(config.resolved(node).get("options").get("provider"))
        if node.value is not None:
            name, settings = identity(node)
            if judge := model_target(name, settings.get("config"), config):
                return judge
    except Lost:
        pass  # said below
    config.lose(node, f"No grader that Shipworthy can call is named, so the judge is {JUDGE}")
    return {"model": JUDGE}


def _providers(listed: Node, config: Config) -> list[Node]:
    found = []
    for node in listed.items():
        try:
            found += config.resolved(node).items()
        except Lost:
            found.append(node)  # reported if it is the chosen one
    return found


def _chosen(
    choices: list[tuple[Node, Any]], number: int, kind: str, config: Config
) -> tuple[Node, Any]:
    if not choices and number == 1:
        return config.root._replace(value=None), Lost(f"There is no {kind}")
    if number > len(choices):
        raise InputError(f"--{kind}: the config has only {len(choices)}.")
    for other, (node, _) in enumerate(choices, 1):
        if other != number:
            config.lose(node, f"A contract gates one {kind}. For this one: --{kind} {other}")
    return choices[number - 1]


def _provider(node: Node, config: Config, out: Path) -> Application:
    name, given = identity(node)
    settings = given.get("config")
    for key, other in given.others(("id", "label", "config")):
        config.lose(other, f"The provider's `{key}` has no counterpart")
    found = Application({"python": f"{MODULE}:answer"})
    found.rewrites_output = bool(given.mapping.get("transform"))
    if target := model_target(name, settings, config):
        found.target = target
    elif re.match(r"https?(://|$)", name):
        found.target = http_target(name, settings, config)
    elif name == "echo":
        found.module = _ECHO
    elif script := re.fullmatch(rf"(?:{FILE}|python:)(.+\.py)(?::(\w+))?", name):
        if not (path := config.folder / script[1]).is_file():
            raise Lost(f"There is no file `{script[1][:100]}`")
        found.module = _ADAPTER.format(
            path=Path(os.path.relpath(path, out)).as_posix(),
            options={"id": name, "config": without_credentials(settings, config)},
            function=script[2] or "call_api",
        )
    else:
        raise Lost(f"The provider `{name.partition(':')[0][:40]}` has no counterpart in this form")
    return found


def _hold_prompt(found: Application, prompt: Any) -> bool:
    """Put the prompt in the contract, where an edit to it is part of the candidate."""
    match prompt:
        case str(user) | [{"role": "user", "content": str(user)}]:
            texts = {"prompt": user}
        case [{"role": "system", "content": str(system)}, {"role": "user", "content": str(user)}]:
            texts = {"system": system, "prompt": user}
        case _:
            return False
    templates = {key: nunjucks.over(text, "input") for key, text in texts.items()}
    if None in templates.values():
        return False
    found.target |= templates
    found.held = tuple((text, str(templates[key])) for key, text in texts.items())
    return True


def _placeholder(node: Node, lost: Lost, config: Config) -> Application:
    config.lose(node, f"{lost}. No run can pass until {MODULE}.py calls your application")
    return Application({"python": f"{MODULE}:answer"}, _PLACEHOLDER)
