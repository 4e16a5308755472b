"""Adding a config to a settings file that a person wrote."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import cast

import yaml

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.text import read_text

_WIDE = 1000


def config_lines(name: str, config: Mapping[str, object]) -> str:
    return yaml.safe_dump({name: config}, sort_keys=False, allow_unicode=True, width=_WIDE).rstrip()


def with_config(path: Path, lines: str) -> str:
    """The file with one more config. Its comments and its layout stay as they are."""
    text = read_text(path)
    top = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    configs = next(value for key, value in top.value if key.value == "configs")
    last = configs.value[-1][1]
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    before = text.split("\n")
    at = last.end_mark.line + bool(last.end_mark.column)
    added = indent(lines, " " * configs.value[0][0].start_mark.column)
    changed = "\n".join([*before[:at], added, *before[at:]])
    wanted = yaml.safe_load(text)
    wanted["configs"] |= yaml.safe_load(lines)
    with suppress(yaml.YAMLError):
        if yaml.safe_load(changed) == wanted:
            return changed
    raise UserError(f"{path} was left as it is. Add this under its `configs`:\n{lines}")
