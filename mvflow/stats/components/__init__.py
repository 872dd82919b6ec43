"""What principal components offer beyond the fit: how many to keep, their rotation, and the outlier map."""
