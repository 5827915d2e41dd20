"""Whatever is being measured, behind one protocol."""

from benchsite.config import AnyModel
from benchsite.models.base import Model


def connect(name: str, settings: AnyModel) -> Model:
    """Raises UserError if the model lacks something, such as its key. Nothing is sent yet."""
    from benchsite.models.endpoint import Endpoint

    return Endpoint(name, settings)
