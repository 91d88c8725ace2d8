"""The one door to the engine, for pages, commands and `import synthscope`."""
