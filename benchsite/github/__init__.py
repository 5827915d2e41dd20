"""Posts comparisons as pull-request comments, and writes the workflows that do so in CI."""
