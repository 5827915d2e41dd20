from benchsite.models.json_text import parse_json as parse_json  # RENAMED (delete this module)
from benchsite.models.json_text import repair_surrogates  # RENAMED
from benchsite.models.providers.openai_chat.reply import ChatReply  # RENAMED

whole_characters = repair_surrogates  # RENAMED


class Reply(ChatReply):  # RENAMED to ChatReply, and `ended` to `answer_ended`
    ended = property(lambda self: self.answer_ended)
