"""Compiles a file of ours in a plain article, with pdflatex."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest


@dataclass
class Pdf:
    pages: int
    text: str


def compiled(file, packages="booktabs", bibliography=None):
    """Fails if anything runs off the page."""
    if not shutil.which("pdflatex"):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("pdflatex is not on PATH. On Debian: apt-get install texlive-latex-recommended")
    import pypdfium2

    cited = rf"\nocite{{*}}\bibliographystyle{{plain}}\bibliography{{{bibliography}}}"
    (file.parent / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        rf"\input{{{file.name}}}{cited * bool(bibliography)}\end{{document}}"
    )
    latex = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in [latex, ["bibtex", "paper"], latex] if bibliography else [latex]:
        done = subprocess.run(
            command, cwd=file.parent, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(r"Overfull.*|Float too large.*", done.stdout) == []
    pdf = pypdfium2.PdfDocument(file.parent / "paper.pdf")
    return Pdf(len(pdf), "\n".join(page.get_textpage().get_text_range() for page in pdf))
