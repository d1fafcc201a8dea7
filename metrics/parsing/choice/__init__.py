"""Reading the option, or the options, that a reply chooses."""
