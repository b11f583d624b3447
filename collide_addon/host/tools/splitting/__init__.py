"""Split into Bodies: the letters of a text, the parts of a mesh, or the objects of an instance."""
