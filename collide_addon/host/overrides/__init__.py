"""What a preview or a bake changes on the user's objects, and how it is taken off again."""
