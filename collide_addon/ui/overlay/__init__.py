"""What Collide draws in the 3D Viewport."""
