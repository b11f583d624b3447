"""Makes joints and chains."""
