"""Model calls: their keys, their store and their retries."""
