"""CART: the fitted tree, the learner and its kernels."""
