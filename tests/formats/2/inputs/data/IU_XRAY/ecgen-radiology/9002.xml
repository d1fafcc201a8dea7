<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9002"/><MedlineCitation><Article><Abstract>
<AbstractText Label="INDICATION">A made-up picture.</AbstractText>
<AbstractText Label="FINDINGS">The right side holds a round opacity.</AbstractText>
<AbstractText Label="IMPRESSION">Nodule on the right.</AbstractText>
</Abstract></Article></MedlineCitation>
<parentImage id="CXR9002_IM-9002-1001"/><parentImage id="CXR9002_IM-9002-2001"/></eCitation>
