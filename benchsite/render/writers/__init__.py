"""Writers turn the blocks of a report into text. Each one escapes text for its own format."""
