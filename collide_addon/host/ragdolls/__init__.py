"""What an armature is made of: its skin, its skeleton, and the joints that suit them."""
