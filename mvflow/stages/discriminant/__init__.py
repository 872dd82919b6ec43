"""The discriminant stage."""
