"""The part of MaxCompute's Python runtime that user functions are written against."""
