"""What the torch generators share."""
