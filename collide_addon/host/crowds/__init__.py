"""Crowds: objects whose Geometry Nodes instances are each a body."""
