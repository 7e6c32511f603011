"""Checks of the output's shape."""

from typing import Annotated, Any

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.schemas import compile_schema, violation
from shipworthy.checks.subject import Subject
from shipworthy.core.options import doc
from shipworthy.core.score import Score


class Json(Check, kw_only=True):
    """The output is strict JSON: no code fence, preamble, NaN or repeated key.

    Reasons: `invalid_json`, `duplicate_key`.
    """

    type = "json"
    layer = "structure"

    def score(self, subject: Subject) -> Answer:
        _ = subject.json
        return True


class JsonSchema(Check, kw_only=True):
    """The output is strict JSON that meets a JSON Schema (2020-12, or what `$schema` names).

    Reasons: `schema_violation`, `invalid_json`, `duplicate_key`.
    """

    type = "json_schema"
    layer = "structure"

    schema: Annotated[
        str | dict[str, Any] | bool,
        doc("The schema, or its JSON or YAML file. `$ref` reads files."),
    ]
    formats: Annotated[
        bool | None, doc("Enforce `format`, such as `date`. Default: only up to draft 7.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        self._validator = compile_schema(self.schema, setting.folder, "schema", self.formats)

    def score(self, subject: Subject) -> Answer:
        if self._validator.is_valid(subject.json):
            return True
        return Score(0.0, "schema_violation", violation(self._validator, subject.json))
