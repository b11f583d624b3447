"""The settings that are saved with objects, scenes and the preferences."""
