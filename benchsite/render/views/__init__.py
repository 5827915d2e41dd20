"""Result objects to blocks."""
