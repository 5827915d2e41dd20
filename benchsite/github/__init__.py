"""Pull-request comments, and the workflows that post them."""
