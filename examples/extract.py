"""Turn a sentence into a typed object."""

from pydantic import BaseModel, Field

import gramask as gm


class Person(BaseModel):
    name: str
    age: int = Field(ge=0, le=130)
    city: str


llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
result = llm.generate("Maria Okafor, 34, is a nurse in Lisbon. Describe her in JSON.", Person)
print(repr(result.value), result.finish_reason)
