"""How one attempt is carried out. A new mode is a module, and an entry in this table."""

from benchsite.tasks.agent import AGENT
from benchsite.tasks.base import Mode
from benchsite.tasks.chat import CHAT

MODES: dict[str, Mode] = {"chat": CHAT, "agent": AGENT}
