"""JSON Schemas, inline or in files. A `$ref` is read from files, never from the network."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import jiter

from shipworthy.core.errors import FieldError, InputError
from shipworthy.formats.folder import Folder
from shipworthy.formats.text import read_text

if TYPE_CHECKING:
    from jsonschema_rs import Validator


def compile_schema(
    schema: str | dict[str, Any] | bool, folder: Folder, option: str, formats: bool | None = None
) -> "Validator":
    """A validator for a schema or its file. `formats` overrides whether `format` is enforced."""
    import jsonschema_rs

    path = folder.file(schema, option) if isinstance(schema, str) else folder.root / "inline"
    document = _read(path, folder, option) if isinstance(schema, str) else schema
    base = path.absolute().as_uri()
    refusals: list[FieldError] = []

    def retrieve(uri: str) -> Any:
        try:
            file = _referenced(uri, document, base, option)
            return _read(folder.file(folder.label(file), option), folder, option)
        except FieldError as error:
            refusals.append(error)  # the library keeps only an exception's text
            raise

    try:
        return jsonschema_rs.validator_for(
            document, validate_formats=formats, retriever=retrieve, base_uri=base
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        if refusals:
            raise refusals[0] from None
        place = "/".join(map(str, getattr(error, "instance_path", ())))
        cause = str(error).partition("\n")[0]
        message = f"is not a valid JSON Schema{f' at `{place}`' if place else ''}: {cause}"
        raise FieldError(option, message) from None


def violation(validator: "Validator", value: Any) -> str:
    """The first thing wrong with an invalid value. It quotes the value, so it is private."""
    error = next(validator.iter_errors(value))
    return f"At /{'/'.join(map(str, error.instance_path))}: {error.message}"


def _referenced(uri: str, root: Any, base: str, option: str) -> Path:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    # Under an `$id` that is a URL, a relative `$ref` still means the file beside the schema.
    home = str(root.get("$id", "")).rpartition("/")[0] if isinstance(root, dict) else ""
    if home and uri.startswith(f"{home}/"):
        uri = base.rpartition("/")[0] + uri.removeprefix(home)
    if not uri.startswith("file:"):
        message = f"`{uri}` is never downloaded. Save it as a file, and refer to that"
        raise FieldError(option, message)
    return Path(url2pathname(urlsplit(uri).path))


def _read(path: Path, folder: Folder, option: str) -> dict[str, Any] | bool:
    label = folder.label(path)
    try:
        text = read_text(path, label)
        if path.suffix.lower() in (".yaml", ".yml"):
            from shipworthy.formats.yaml import parse_yaml

            document = parse_yaml(text, label).data
        else:
            data = text.encode()
            document = jiter.from_json(data, allow_inf_nan=False, catch_duplicate_keys=True)
    except InputError as error:
        raise FieldError(option, str(error)) from None
    except ValueError as error:
        raise FieldError(option, f"{label} is not valid JSON: {error}") from None
    if not isinstance(document, dict | bool):
        raise FieldError(option, f"{label} is not a JSON Schema, which is a mapping")
    return document
