"""Shots and circuits to reach an accuracy: our trainers against the peers' optimisers."""
