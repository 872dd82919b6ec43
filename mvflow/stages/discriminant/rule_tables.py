"""The tables that each rule gives, by its name.

The fitted rules list these too, and a test holds both lists equal. Asking a rule would import pandas, which takes as
long as a whole run with nothing to do.
"""

OF_THE_FIT = {
    **dict.fromkeys(["lda", "robust_lda"], ("means", "coefficients", "scaling", "trace")),
    **dict.fromkeys(["qda", "robust_qda", "distance", "robust_distance"], ("means", "log_determinants")),
    **dict.fromkeys(["rda", "robust_rda"], ("shrinkage", "means", "rows")),
    **dict.fromkeys(["ddiscr", "ddiscr2"], ("means", "radii")),
    "logistic": ("coefficients", "odds_ratios"),
}
OF_THE_ROWS = {"lda": ("scores",), "robust_lda": ("scores",), "logistic": ("esp", "slices")}
