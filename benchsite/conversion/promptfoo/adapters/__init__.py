"""Files that are copied into a converted project, where they belong to the user."""
