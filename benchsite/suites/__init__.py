"""Every format of suite file becomes the one Suite type here."""
