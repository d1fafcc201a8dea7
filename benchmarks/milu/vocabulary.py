"""MILU's vocabulary, and the filter that keeps only what a slide's text supports.

The lists are those of Manik et al. (2026). Every argument is already normalised.
"""

CATEGORIES = (
    "software",
    "workflow",
    "mathematics",
    "signal_processing",
    "frequency_domain",
    "physics",
    "instrumentation",
    "data_processing",
    "reconstruction",
    "quality_metric",
    "communication",
    "modality",
    "anatomy",
    "algorithm",
    "ai_ml",
)
PREDICATES = (
    "uses",
    "via",
    "represents",
    "depends_on",
    "measures",
    "produces",
    "reconstructs_with",
)

SHORTEST_TERM = 4
SHORT_TERMS = ("ct", "mri", "oct", "pet")
# fmt: off
BODY_PARTS = (
    "abdomen", "artery", "bone", "brain", "heart", "kidney", "liver", "lung", "muscle", "organ",
    "skull", "spine", "thorax", "tissue", "vein", "vessel",
)
STOP_TERMS = frozenset({
    "africa", "america", "americas", "antarctica", "asia", "biology", "career", "china",
    "clinical", "computer science", "course", "discussion forums", "email", "employment",
    "engineering", "europe", "european", "foundation", "india", "industry", "innovation", "jobs",
    "market share", "modern healthcare", "north america", "oceania", "office hour",
    "office hours", "online resources", "r&d spending", "room", "science",
    "selected reading materials", "south america", "syllabus", "technologies", "uk", "us", "usa",
})
# fmt: on


def keeps_concept(text: str, term: str, category: str) -> bool:
    return (
        category in CATEGORIES
        and term in text
        and term not in STOP_TERMS
        and (len(term) >= SHORTEST_TERM or term in SHORT_TERMS)
        and (category != "anatomy" or any(part in term for part in BODY_PARTS))
    )


def keeps_triple(text: str, subject: str, predicate: str, target: str) -> bool:
    return predicate in PREDICATES and all(end and end in text for end in (subject, target))
