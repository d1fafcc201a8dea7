<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9001"/><MedlineCitation><Article><Abstract>
<AbstractText Label="INDICATION">A made-up picture.</AbstractText>
<AbstractText Label="FINDINGS">A round bright spot lies on the left.</AbstractText>
<AbstractText Label="IMPRESSION">One round nodule.</AbstractText>
</Abstract></Article></MedlineCitation>
<parentImage id="CXR9001_IM-9001-1001"/><parentImage id="CXR9001_IM-9001-2001"/></eCitation>
