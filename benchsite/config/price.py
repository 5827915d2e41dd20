"""The `price` of a model, or of one of a pool's endpoints."""

from typing import Any

from pydantic import Field, model_validator

from benchsite.files.schema import Spec


class Price(Spec):
    """What a model costs, in US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    """This is the price of reasoning too."""
    cached_input: float | None = Field(None, ge=0)
    """This is for input that is read from the provider's cache. The default is `input`."""
    cache_write: float | None = Field(None, ge=0)
    """This is for input that is written to the provider's cache. The default is `input`."""

    @model_validator(mode="before")
    @classmethod
    def _explain_other_names_of_cached_input(cls, data: Any) -> Any:
        """Raise ValueError for a vendor's name, which is spelt more like `cache_write`."""
        for key in ("cache_read", "cache_hit", "cache"):
            if isinstance(data, dict) and key in data:
                raise ValueError(f'has no key "{key}". Input read from a cache is "cached_input".')
        return data
