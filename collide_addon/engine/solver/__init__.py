"""Changes velocities: contact rows, impacts, the soft step and free flight."""
