"""What each command does, imported only once the arguments have parsed."""
