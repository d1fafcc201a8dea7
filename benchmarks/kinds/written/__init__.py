"""Kinds in which the model writes one reply that rules can score: numbers, texts, entities."""
