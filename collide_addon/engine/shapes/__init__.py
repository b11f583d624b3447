"""Turns meshes and leaf spheres into the trees and convex pieces that touch."""
