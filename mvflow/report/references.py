"""The works that a methods paragraph may cite, by the way that it cites them."""

REFERENCES = {
    "Ambroise and McLachlan, 2002": "Ambroise, C. and McLachlan, G. J. (2002). Selection bias in gene "
    "extraction on the basis of microarray gene-expression data. Proceedings of the National Academy of "
    "Sciences, 99, 6562–6566.",
    "Breiman et al., 1984": "Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. (1984). "
    "Classification and Regression Trees. Wadsworth.",
    "Devlin et al., 1981": "Devlin, S. J., Gnanadesikan, R. and Kettenring, J. R. (1981). Robust estimation of "
    "dispersion matrices and principal components. Journal of the American Statistical Association, 76, "
    "354–362.",
    "Firth, 1993": "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80, 27–38.",
    "Hotelling, 1936": "Hotelling, H. (1936). Relations between two sets of variates. Biometrika, 28, 321–377.",
    "Johnson and Wichern, 1988": "Johnson, R. A. and Wichern, D. W. (1988). Applied Multivariate Statistical "
    "Analysis, 2nd edition. Prentice Hall.",
    "Mölder et al., 2021": "Mölder, F., Jablonski, K. P., Letcher, B. et al. (2021). Sustainable data analysis "
    "with Snakemake. F1000Research, 10, 33.",
    "Olive, 2004": "Olive, D. J. (2004). A resistant estimator of multivariate location and dispersion. "
    "Computational Statistics & Data Analysis, 46, 93–102.",
    "Olive, 2013": "Olive, D. J. (2013). Asymptotically optimal regression prediction intervals and prediction "
    "regions for multivariate data. International Journal of Statistics and Probability, 2, 90–100.",
    "Olive, 2017": "Olive, D. J. (2017). Robust Multivariate Analysis. Springer.",
    "Rousseeuw and Van Driessen, 1999": "Rousseeuw, P. J. and Van Driessen, K. (1999). A fast algorithm for the "
    "minimum covariance determinant estimator. Technometrics, 41, 212–223.",
    "Scott, 1992": "Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization. Wiley.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association, 22, 209–212.",
    "Zhang et al., 2012": "Zhang, J., Olive, D. J. and Ye, P. (2012). Robust covariance matrix estimation with "
    "canonical correlation analysis. International Journal of Statistics and Probability, 1, 119–136.",
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
