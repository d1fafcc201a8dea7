"""The report and the files for a paper, made from saved results alone."""
