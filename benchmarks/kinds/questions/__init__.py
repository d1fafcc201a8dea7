"""One question, one reply: how it is asked, read, scored and shown."""
