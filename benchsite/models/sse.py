from benchsite.models.providers.sse import Event as Event  # RENAMED (delete this module)
from benchsite.models.providers.sse import EventParser as EventParser  # RENAMED
