"""Simulated downloads with known truth."""
