"""Options and limits: one definition for the template, the environment, flags and metadata."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from docflow.model.errors import Rejected

ENVIRONMENT_PREFIX = "DOCFLOW_"
DEFAULT_TIMEOUT = 3600.0
"""Seconds for one file, away from Lambda."""
LOCAL_PORT = 4577


def to_kebab_case(name: str) -> str:
    return name.lower().replace("_", "-")


def _spelled_with(separator: str) -> BeforeValidator:
    """Accept `Hi-Res` for `hi_res`."""
    return BeforeValidator(lambda value: re.sub("[-_]", separator, str(value).strip().lower()))


def _language_codes(value: str) -> str:
    codes = re.split(r"[\s,+]+", value.strip().lower())
    if not all(re.fullmatch("[a-z]{3}(_[a-z]+)*", code) for code in codes):
        raise ValueError("use Tesseract's three-letter codes, such as eng,deu")
    return ",".join(codes)


def _text_encoding(value: str) -> str:
    try:
        "a".encode(value)
    except (LookupError, ValueError):
        raise ValueError("use an encoding's name, such as utf-8 or windows-1252") from None
    return value.lower()


def _flow_name(value: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9-]{0,62}", value):
        raise ValueError("use a flow's name, of letters, digits and dashes, such as document-rag")
    return value


ReaderName = Literal["native", "unstructured"]
TextFormat = Literal["plain", "markdown"]
Strategy = Literal["auto", "fast", "hi_res", "ocr_only"]
SectionStrategy = Literal["whole-document", "heading", "element-type", "count", "size"]


class Configuration(BaseModel):
    """Named values that are `dashed-like-this` outside Python."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_kebab_case,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        found = {name: environment.get(cls.variable_name(name)) for name in cls.model_fields}
        return cls._checked({to_kebab_case(name): value for name, value in found.items() if value})

    @classmethod
    def variable_name(cls, name: str) -> str:
        return ENVIRONMENT_PREFIX + name.upper()

    @classmethod
    def select_own(cls, values: Mapping[str, object]) -> dict[str, object]:
        """Those of `values` that belong to this model and are set."""
        names = {to_kebab_case(name) for name in cls.model_fields}
        return {
            to_kebab_case(k): v
            for k, v in values.items()
            if to_kebab_case(k) in names and v is not None
        }

    @classmethod
    def select_others(cls, values: Mapping[str, object]) -> dict[str, object]:
        """Those of `values` that are set and do not belong to this model."""
        return {k: v for k, v in values.items() if v is not None and not cls.select_own({k: v})}

    def with_overrides(self, values: Mapping[str, object]) -> Self:
        return self._checked(self.model_dump() | {to_kebab_case(k): v for k, v in values.items()})

    @classmethod
    def _checked(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name = str(error["loc"][0])
            if error["type"] == "missing":
                message = f"{cls.variable_name(name.replace('-', '_'))} is not set."
            elif error["type"] == "extra_forbidden":
                message = f"There is no option named {name}."
            else:
                advice = error["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
                message = f"{name} cannot be {error['input']!r}: {advice}."
            raise Rejected("bad-option", message) from None


class Options(Configuration):
    """What shapes a document's result. An upload may override each."""

    reader: Annotated[ReaderName, _spelled_with("-")] = Field(
        default="native", description="Whose readers read the file"
    )
    text_format: Annotated[TextFormat, _spelled_with("-")] = Field(
        default="plain", description="How pages and sections are written"
    )
    strategy: Annotated[Strategy, _spelled_with("_")] = Field(
        default="auto", description="How PDFs and pictures are read"
    )
    languages: Annotated[str, AfterValidator(_language_codes)] = Field(
        default="eng", description="OCR languages, comma-separated"
    )
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        default=None, description="Encoding of text formats; detected when not given"
    )
    keep_source: bool = Field(
        default=False, description="Copy the original into the library, to outlive its upload"
    )
    section_strategy: Annotated[SectionStrategy, _spelled_with("-")] = Field(
        default="whole-document", description="Where a new section starts"
    )
    section_element_count: PositiveInt = Field(
        default=20, description="Elements in a section, for the count strategy"
    )
    section_max_size: PositiveInt = Field(
        default=4000, description="Characters in a section, for the size strategy"
    )
    section_within_pages: bool = Field(
        default=False, description="Also cut each page into sections"
    )
    flow: Annotated[str, _spelled_with("-"), AfterValidator(_flow_name)] = Field(
        default="decode", description="Which stages run after the decoder"
    )
    chunk_size: PositiveInt = Field(default=2000, le=10**9, description="Characters in a chunk")
    chunk_overlap: NonNegativeInt = Field(
        default=100, description="Characters that a chunk of prose may share with the one before"
    )

    @property
    def makes_chunks(self) -> bool:
        return self.flow != "decode"


class UploadHandling(Configuration):
    """What an upload's metadata may say besides options and labels."""

    process: bool = True
    """If false, the upload is only recorded, until it is reprocessed."""


class Limits(Configuration):
    """What the operator allows. An upload cannot override these."""

    max_file_size: PositiveInt = Field(default=2 * 2**30, description="Bytes in a file")
    max_pages: PositiveInt = Field(default=20_000, description="Pages in a document")
    max_unpacked_size: PositiveInt = Field(
        default=4 * 2**30, description="Bytes in a zip-based format once unpacked"
    )
    max_pixels: PositiveInt = Field(default=250_000_000, description="Pixels in one image")
    max_attachment_depth: PositiveInt = Field(
        default=5, description="Depth of attachments within attachments"
    )

    def enforce(self, **measured: int) -> None:
        """Reject the document if a measure passes its limit: `enforce(max_pages=30_000)`."""
        for name, value in measured.items():
            if value > (limit := getattr(self, name)):
                raise Rejected(
                    "too-large",
                    f"The file measures {value:,} against the {to_kebab_case(name)} "
                    f"limit of {limit:,}. Split or shrink it, or raise that limit.",
                )
