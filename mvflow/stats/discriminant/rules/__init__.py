"""One module for each rule, named as users name it."""
