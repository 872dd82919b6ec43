"""Forward, backward and stepwise choice of variables, and the error of the whole procedure."""
