import json
import socket

import pytest

from shipworthy.checks.schemas import compile_schema
from shipworthy.core.errors import FieldError
from shipworthy.formats.folder import Folder


@pytest.mark.parametrize("named", [{}, {"$id": "https://example.com/schemas/reply.json"}])
def test_references_are_files_and_part_of_the_version(tmp_path, named):
    home = tmp_path / "my schémas"
    (home / "parts").mkdir(parents=True)
    root = json.dumps(named | {"items": {"$ref": "parts/id.yaml#/$defs/id"}})
    (home / "reply.json").write_text(f"\ufeff{root}\r\n", "utf-8")
    (home / "parts/id.yaml").write_text("\ufeff$defs:\r\n  id: {enum: [no]}\r\n", "utf-8")
    folder = Folder(tmp_path)
    validator = compile_schema("my schémas/reply.json", folder, "schema")
    assert validator.is_valid(["no"])
    assert not validator.is_valid([False])
    assert {path.name for path in folder.named} == {"reply.json", "id.yaml"}


def test_an_inline_reference_starts_at_the_contract(tmp_path):
    (tmp_path / "id.json").write_text('{"type": "integer"}')
    assert not compile_schema({"$ref": "id.json"}, Folder(tmp_path), "schema").is_valid("1")


def test_nothing_is_downloaded(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.json"
        with pytest.raises(FieldError, match="never downloaded"):
            compile_schema({"$ref": url}, Folder(tmp_path), "schema")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"type": "strin"}', "not a valid JSON Schema at `type`"),
        (b'{"pattern": "("}', "not a valid JSON Schema"),
        (b'{"$ref": "#/nowhere"}', "not a valid JSON Schema"),
        (b'{"$ref": "gone.json"}', "there is no file `gone.json`"),
        (b'{"type": }', "s.json is not valid JSON.*line 1"),
        (b"[]", "not a JSON Schema"),
        (b"\xff\xfe{}", "UTF-8"),
    ],
)
def test_a_bad_schema_names_its_option(tmp_path, content, message):
    (tmp_path / "s.json").write_bytes(content)
    with pytest.raises(FieldError, match=message) as raised:
        compile_schema("s.json", Folder(tmp_path), "tools.refund.schema")
    assert raised.value.field == "tools.refund.schema"
