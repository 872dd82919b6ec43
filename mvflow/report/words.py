"""What the page, the figures and the terminal call things, and how they write numbers."""

SCHEMES = {
    "apparent": "apparent",
    "loo": "leave-one-out",
    "kfold": "k-fold",
    "holdout": "holdout",
    "nested": "nested",
}


def rule_title(rule: str) -> str:
    """`robust_lda` as "Robust LDA"."""
    words = " ".join(word.upper() if word in ("lda", "qda") else word for word in rule.split("_"))
    return words[0].upper() + words[1:]
