"""What all of Belfry's types share: camelCase on the wire, and no change once made."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

Json = dict[str, Any]

ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
ShortText = Annotated[str, Field(max_length=256)]


class Record(BaseModel):
    """Written by Belfry. Unknown fields are passed over, so that an operator and a pod may differ in version."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        use_attribute_docstrings=True,
    )

    def wire(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)


class Spec(Record):
    """Written by people. Nothing is coerced and nothing is passed over, since either would hide a mistake."""

    model_config = ConfigDict(extra="forbid", strict=True)


def rules(*checks: tuple[str, str]) -> ConfigDict:
    """CEL rules with their messages, with which the API server refuses a bad spec at `kubectl apply`."""
    validations: list[Any] = [{"rule": rule, "message": message} for rule, message in checks]
    return ConfigDict(json_schema_extra={"x-kubernetes-validations": validations})
