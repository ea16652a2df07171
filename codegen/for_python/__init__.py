"""The parts of the generator for Python."""
