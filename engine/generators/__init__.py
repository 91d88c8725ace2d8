"""The generators: one protocol, one registry, one module or package a family."""
