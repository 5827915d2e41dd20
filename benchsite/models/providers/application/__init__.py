"""The provider for an HTTP application, whose protocol is whatever its `http:` settings say."""
