"""The largest inputs that each method takes. Past them, mvflow refuses before it spends the memory."""

MAX_GROUPS = 200
MAX_VARIABLES = 100_000  # PCA and forward selection
MAX_INVERTED_VARIABLES = 2_000  # every method that inverts a covariance matrix
MAX_PAIRWISE_ROWS = 50_000  # rules that compare each new row with each training row
MAX_REFITS = 200_000  # fits in one leave-one-out or one selection that has no closed form
