"""Forms, and the spheres that are fitted to them."""
