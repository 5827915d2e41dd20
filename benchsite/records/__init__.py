"""The plain types at which measuring and reporting meet."""
