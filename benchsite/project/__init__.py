"""A project's files and results together: what the commands do, without their parsing and printing."""
