"""The cases, a module for each family of functions. Every module here is loaded."""
