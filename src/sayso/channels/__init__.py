"""The .notification/ protocol, and keeping a model's context in step with it."""
