<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9004"/><MedlineCitation><Article><Abstract>
<AbstractText Label="INDICATION">A made-up picture.</AbstractText>
<AbstractText Label="FINDINGS"></AbstractText>
<AbstractText Label="IMPRESSION">A square foreign body projects over the right side.</AbstractText>
</Abstract></Article></MedlineCitation>
<parentImage id="CXR9004_IM-9004-1001"/><parentImage id="CXR9004_IM-9004-2001"/></eCitation>
