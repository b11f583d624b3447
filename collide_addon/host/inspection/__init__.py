"""What the overlay shows of bodies, contacts and paths."""
