"""The whole job in a new repository, on answers recorded from real models."""
