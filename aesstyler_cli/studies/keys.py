"""The researcher's key: which method stands behind each code of each question. See `docs/formats.md`."""

import json
from pathlib import Path

from aesstyler_cli.errors import InputError

FORMAT_VERSION = 1
QUESTION_PATTERN = r"study-[0-9a-f]{8}-\d+"

Key = dict[str, dict[str, str]]  # question, code, method


def key_text(kind: str, key: Key, pairs: list[str]) -> str:
    questions = {name: {"pair": pair, "methods": codes} for (name, codes), pair in zip(key.items(), pairs, strict=True)}
    return json.dumps(
        {"kind": "study key", "format_version": FORMAT_VERSION, "study": kind, "questions": questions},
        indent=1,
    )


def read_key(path: Path) -> Key:
    try:
        stored = json.loads(path.read_bytes())
        key = {name: dict(question["methods"]) for name, question in stored["questions"].items()}
        newer = stored["format_version"] > FORMAT_VERSION
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: is not a key written by study-make") from error
    if newer:
        raise InputError(f"{path}: has format version {stored['format_version']}; upgrade AesStyler to open it")
    return key
