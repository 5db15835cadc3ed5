"""The one trainer, saved models and activation maps."""
