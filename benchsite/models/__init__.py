"""Whatever is being measured, behind one protocol."""
