"""The parts of Hindsight's replies that are read."""

from pydantic import AliasPath, BaseModel, Field


class HealthReply(BaseModel):
    status: str


class Hit(BaseModel):
    document_id: str | None = None
    stamp: str | None = Field(default=None, validation_alias=AliasPath("metadata", "stamp"))
    cosine: float | None = Field(default=None, validation_alias=AliasPath("scores", "semantic"))


class Hits(BaseModel):
    results: list[Hit]


class Document(BaseModel):
    id: str
    stamp: str | None = Field(default=None, validation_alias=AliasPath("document_metadata", "stamp"))


class DocumentPage(BaseModel):
    items: list[Document]
    total: int
