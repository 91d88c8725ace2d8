"""The generators: one protocol, one registry, one file a family."""
