"""The parts of `java.py`."""
