from medgauge.benchmarks import Entities, GitHub

REPO = ("BIDS-Xu-Lab/Biomedical-NLP-Benchmarks", "e607a812d87df151f310a9dd3677cfc21924f192")
FILE = "benchmarks/[NER]{}/datasets/full_set/test.tsv"
LICENCE = "Apache-2.0 for these files; the corpus has terms of its own"


class NcbiDisease(Entities):
    """Marking the diseases in sentences of PubMed abstracts."""

    name = "NCBI-disease"
    entity = "disease"
    source = GitHub(*REPO, FILE.format("NCBI_Disease"))
    layouts = ["test.tsv"]
    size = 940
    licence = LICENCE
    citation = "Doğan et al. 2014; in the form of Chen et al., arXiv:2305.16326"


class Bc5cdrChem(Entities):
    """Marking the chemicals in sentences of PubMed abstracts."""

    name = "BC5CDR-chem"
    entity = "chemical"
    source = GitHub(*REPO, FILE.format("BC5CDR_Chemical"))
    layouts = ["test.tsv"]
    size = 4797
    licence = LICENCE
    citation = "Li et al. 2016; in the form of Chen et al., arXiv:2305.16326"
