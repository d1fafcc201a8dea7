"""Log-likelihoods on transformers."""
