"""The base class and the field types of the models that describe JSON output."""

import math
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

Number = Annotated[float | int, WithJsonSchema({"type": "number"})]  # a whole number is printed as one


# Null stands for infinity, which JSON cannot hold.
Limitless = Annotated[
    Number | None, BeforeValidator(lambda value: None if value in (math.inf, -math.inf) else value)
]


def key(description: str, **more: Any) -> Any:
    return Field(description=description, **more)


class Output(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )

    @classmethod
    def of(cls, source: object, /, **given: object) -> Self:
        """A key that is not given takes the source's attribute of the same name."""
        names = cls.model_fields.keys() - given.keys()
        return cls(**{name: getattr(source, name) for name in names}, **given)

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
