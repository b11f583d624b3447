"""Turns a simulation into keyframes that play without the add-on, and back."""
