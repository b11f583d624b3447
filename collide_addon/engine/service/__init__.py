"""The worker process, its jobs and the files that it shares with Blender."""
