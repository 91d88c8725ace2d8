"""What a user would write without Synthscope. These share no code with it."""
