from benchsite.tasks.simulated_files import preread_messages  # RENAMED (delete this module)

already_read = preread_messages  # RENAMED
