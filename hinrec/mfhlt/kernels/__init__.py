"""Compiled numerical routines that training and serving share."""
