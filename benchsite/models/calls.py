from typing import Any

from benchsite.models.providers.openai_chat.tool_calls import ToolCallAssembler


class CallFolder(ToolCallAssembler):  # RENAMED to ToolCallAssembler (delete this module)
    def add(self, fragment: dict[str, Any], *, whole: bool) -> None:  # RENAMED to add_fragment
        self.add_fragment(fragment)
