"""Builds the targets that a contract describes: the application, judges and rivals."""

from typing import Any

from shipworthy.checks.base import Judge
from shipworthy.contract.parse import INVALID, Problems, parse
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError
from shipworthy.core.policy import TrustRule
from shipworthy.formats.folder import Folder
from shipworthy.formats.patterns import compile_pattern
from shipworthy.targets.base import Target
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.targets.registry import target_class

_ADDRESS = ("calibration", "base_url", "api_key", "headers", "stream")
"""How a judge is reached does not change which judge it is."""


def build_target(
    options: dict[str, Any], folder: Folder, problems: Problems, *path: str
) -> Target | None:
    with problems.at(*path):
        target: Target = problems.parse(options, target_class(options), *path)
        if target is not INVALID and not problems.under(path):
            _prepare(target, folder)
            return target
    return None


def build_judge(
    name: str, options: dict[str, Any], folder: Folder, problems: Problems
) -> Judge | None:
    path = ("judges", name)
    rule = problems.parse(options.get("calibration"), TrustRule, *path, "calibration")
    reach = {key: value for key, value in options.items() if key != "calibration"}
    if (target := build_target(reach, folder, problems, *path)) is None or rule is INVALID:
        return None
    vars(target)["code"] = tuple(folder.digests())
    settings = {key: value for key, value in options.items() if key not in _ADDRESS}
    return Judge(target, rule, (settings, target.code))


class Rivals:
    """The targets that checks name in their own options, built once each."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.built: dict[str, Target] = {}

    def __call__(self, options: Any, option: str) -> Target:
        if (key := digest(options)) not in self.built:
            try:
                options = parse(options, dict[str, Any])
                target = parse(options, target_class(options))
                _prepare(target, self.folder)
            except FieldError as error:
                raise FieldError(f"{option}.{error.field}".rstrip("."), error.message) from None
            self.built[key] = target
        return self.built[key]


def _prepare(target: Target, folder: Folder) -> None:
    if target.tool_error is not None:
        try:
            compile_pattern(target.tool_error)
        except ValueError as error:
            raise FieldError("tool_error", str(error)) from None
    if not isinstance(target, RecordedTarget):  # whose `fields` also make cases
        _ = target.reader
    target.prepare(folder)
