from benchsite.models.providers.openai_chat.errors import classify_error  # RENAMED (delete module)

classify = classify_error  # RENAMED
