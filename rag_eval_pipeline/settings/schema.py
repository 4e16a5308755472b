"""`rag-eval.yaml` as a JSON Schema, for editors."""

from datetime import timedelta
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import WithDefaultSchema

from rag_eval_pipeline.settings.base import PERCENTAGE, spell_duration
from rag_eval_pipeline.settings.project import Settings

SCHEMA_FILE = "rag-eval.schema.json"


class _AsTyped(GenerateJsonSchema):
    """Gives each default as a user would type it."""

    def encode_default(self, dft: Any) -> Any:
        return spell_duration(dft) if isinstance(dft, timedelta) else super().encode_default(dft)

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if isinstance(schema.get("default"), BaseModel):
            del described["default"]  # its fields state their own
        return described


def settings_schema(model: type[Settings]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_AsTyped)
    tolerance = schema["$defs"]["Tolerance"]
    schema["$defs"]["Tolerance"] = {
        "description": tolerance["description"],
        "anyOf": [{"type": "number", "minimum": 0}, PERCENTAGE],
    }
    (config,) = schema["properties"]["configs"]["patternProperties"].values()
    own_kind = {"properties": {"kind": {"pattern": ":"}}, "required": ["kind"]}
    config["anyOf"] = [{"oneOf": config.pop("oneOf")}, own_kind]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "rag-eval.yaml",
    }
