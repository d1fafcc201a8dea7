"""MedMNIST's files number their classes. The names are the authors', in that order."""

from collections.abc import Mapping
from typing import NamedTuple


class Subset(NamedTuple):
    size: int
    question: str
    names: str
    """Joined by semicolons."""
    wordings: Mapping[str, str] = {}

    @property
    def labels(self) -> list[str]:
        return self.names.split("; ")


def _organs(size: int, plane: str) -> Subset:
    names = (
        "bladder; femur-left; femur-right; heart; kidney-left; kidney-right; liver; lung-left; "
        "lung-right; pancreas; spleen"
    )
    sided = (name.partition("-") for name in names.split("; ") if "-" in name)
    wordings = {f"{organ}-{side}": f"{side} {organ}" for organ, _, side in sided}
    return Subset(size, f"Which organ does this {plane} CT image show?", names, wordings)


GRADES = ("no", "mild", "moderate", "severe", "proliferative")
SETS = {
    "path": Subset(
        7180,
        "Which tissue does this colorectal histology patch show?",
        "adipose; background; debris; lymphocytes; mucus; smooth muscle; normal colon mucosa; "
        "cancer-associated stroma; colorectal adenocarcinoma epithelium",
    ),
    "chest": Subset(
        22433,
        "Does this chest X-ray show {label}?",
        "atelectasis; cardiomegaly; effusion; infiltration; mass; nodule; pneumonia; pneumothorax; "
        "consolidation; edema; emphysema; fibrosis; pleural; hernia",
        {"pleural": "pleural thickening"},
    ),
    "derma": Subset(
        2005,
        "Which skin lesion does this dermatoscopic image show?",
        "actinic keratoses and intraepithelial carcinoma; basal cell carcinoma; benign "
        "keratosis-like lesions; dermatofibroma; melanoma; melanocytic nevi; vascular lesions",
    ),
    "oct": Subset(
        1000,
        "What does this retinal OCT image show?",
        "choroidal neovascularization; diabetic macular edema; drusen; normal",
    ),
    "pneumonia": Subset(624, "What does this child's chest X-ray show?", "normal; pneumonia"),
    "retina": Subset(
        400,
        "Which grade of diabetic retinopathy does this fundus photograph show?",
        "0; 1; 2; 3; 4",
        {str(number): f"{grade} diabetic retinopathy" for number, grade in enumerate(GRADES)},
    ),
    "breast": Subset(
        156,
        "What does this breast ultrasound image show?",
        "malignant; normal, benign",
        {"normal, benign": "normal or benign"},
    ),
    "blood": Subset(
        3421,
        "Which cell does this blood smear image show?",
        "basophil; eosinophil; erythroblast; immature granulocytes(myelocytes, metamyelocytes and "
        "promyelocytes); lymphocyte; monocyte; neutrophil; platelet",
    ),
    "tissue": Subset(
        47280,
        "Which cell type of the kidney cortex does this microscope image show?",
        "Collecting Duct, Connecting Tubule; Distal Convoluted Tubule; Glomerular endothelial "
        "cells; Interstitial endothelial cells; Leukocytes; Podocytes; Proximal Tubule Segments; "
        "Thick Ascending Limb",
    ),
    "organa": _organs(17778, "axial"),
    "organc": _organs(8216, "coronal"),
    "organs": _organs(8827, "sagittal"),
}
