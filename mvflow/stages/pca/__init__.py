"""The pca stage."""
