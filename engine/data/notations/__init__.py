"""The ways in which files write values. Each recognises, parses and spells its own."""
