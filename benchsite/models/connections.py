from benchsite.models.transport.plain import PlainResponse  # RENAMED (delete this module)

Response = PlainResponse  # RENAMED
