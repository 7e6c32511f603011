"""A promptfoo test as a case. One that lost anything says so, in a tag that a gate reads."""

from collections import Counter
from typing import Any

from shipworthy.formats.cases import misspelt_field
from shipworthy.formats.documents import observed
from shipworthy.formats.results.rows import case_id, columns
from shipworthy.workflows.promptfoo.assertions import Translator, is_judged, number
from shipworthy.workflows.promptfoo.config import FILE, PACKAGE, Config, Lost, Node, is_code
from shipworthy.workflows.promptfoo.nunjucks import rendered, resolved
from shipworthy.workflows.promptfoo.suite import Test
from shipworthy.workflows.promptfoo.targets import Application

UNCONVERTED = "unconverted"
BUDGETS = {"latency": "latency_ms", "cost": "cost_usd"}
_KEYS = ("type", "value", "threshold", "weight", "metric")


class CaseMaker:
    def __init__(self, config: Config, application: Application) -> None:
        self.config, self.application = config, application
        self.translator, self.ids = Translator(), Counter[str]()

    def case(self, test: Test) -> dict[str, Any]:
        name = case_id(test.metadata, [test.description, test.variables]).strip()
        self.ids[name] += 1
        row: dict[str, Any] = {"id": name if self.ids[name] == 1 else f"{name}~{self.ids[name]}"}
        variables = dict(test.variables)
        try:
            variables = resolved(variables)
            row |= self.application.request(variables)
        except Lost as lost:
            row["input"] = variables
            test.losses.append((test.node, str(lost)))
        row |= observed(description=test.description) | self._columns(test)
        tested = [self._add(node, test, variables, row) for node in test.assertions]
        if not any(tested) and not test.losses:
            reason = "A test has no assertion that can fail, so promptfoo passes any reply"
            test.losses.append((test.node, reason))
        for node, reason in test.losses:
            self.config.lose(node, reason)
        if test.losses:
            tags = row.get("tags", [])
            row["tags"] = [*(tags if isinstance(tags, list) else [tags]), UNCONVERTED]
            row[UNCONVERTED] = [f"{node.place}: {reason}" for node, reason in test.losses]
        return row

    def _columns(self, test: Test) -> dict[str, Any]:
        kept = {k: v for k, v in columns(test.metadata).items() if not misspelt_field(k)}
        for key in sorted(test.metadata.keys() - kept.keys() - {"id"}):
            self.config.lose(test.node, f"The metadata `{key[:40]}` is left out: its name is taken")
        return kept

    def _add(
        self, node: Node, test: Test, variables: dict[str, Any], row: dict[str, Any], depth: int = 0
    ) -> bool:
        """Add an assertion to the row, and say whether it now tests anything."""
        try:
            target = self.config.resolved(node)
            given = {"assert": target.value} if isinstance(target.value, list) else target.mapping
            if depth > 10:
                raise Lost("A set of assertions holds itself")
            if given.get("weight") == 0:
                self.config.lose(node, "An assertion with `weight: 0` cannot fail, and is left out")
                return False
            if given.get("metric"):
                self.config.lose(node, "`metric` names are left out: inline checks share one gate")
            if "assert" not in given:
                self._add_one(target, test, variables, row)
                return True
            if given.get("threshold") is not None:
                raise Lost("An `assert-set` with a `threshold` has no counterpart")
            members = (target if isinstance(target.value, list) else target.get("assert")).items()
            tested = [self._add(member, test, variables, row, depth + 1) for member in members]
            return any(tested)
        except Lost as lost:
            test.losses.append((node, str(lost)))
            return False

    def _add_one(
        self, node: Node, test: Test, variables: dict[str, Any], row: dict[str, Any]
    ) -> None:
        kind, threshold = node.mapping.get("type"), node.mapping.get("threshold")
        if not isinstance(kind, str):
            raise Lost("An assertion has no `type`")
        for key, _ in node.others(_KEYS):
            raise Lost(f"An assertion with its own `{key}` has no counterpart")
        if metric := BUDGETS.get(kind):
            column, limit = f"max_{metric}", number(threshold)
            row[column] = min(limit, row.get(column, limit))
            return
        if test.rewrites_output or self.application.rewrites_output:
            raise Lost("An assertion reads the result of a `transform`, which is JavaScript")
        check = self.translator.check(kind, self._value(node.get("value"), variables), threshold)
        if is_judged(check):
            reason = "Model-graded assertions become yes/no questions in Shipworthy's own words"
            self.config.lose(node, f"{reason}, without `threshold`")
        row.setdefault("checks", []).append(check)

    def _value(self, node: Node, variables: dict[str, Any], nested: bool = False) -> Any:
        """Texts are templates, but not those within a mapping or a file."""
        match node.value:
            case list() if not nested:
                return [self._value(item, variables, nested=True) for item in node.items()]
            case str(name) if name.startswith(PACKAGE) or (name.startswith(FILE) and is_code(name)):
                raise Lost("An assertion in a code file is not run. Write it as a `python` check")
            case str(name) if name.startswith(FILE):
                return self.config.content(name)
            case str(text):
                return rendered(text, variables)
            case {"$ref": str()}:
                return self._value(self.config.resolved(node), variables, nested)
        return node.value
