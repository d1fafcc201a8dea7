<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9003"/><MedlineCitation><Article><Abstract>
<AbstractText Label="INDICATION">A made-up picture.</AbstractText>
<AbstractText Label="FINDINGS">There is a square shadow. The outline is smooth.</AbstractText>
<AbstractText Label="IMPRESSION"></AbstractText>
</Abstract></Article></MedlineCitation>
<parentImage id="CXR9003_IM-9003-1001"/><parentImage id="CXR9003_IM-9003-2001"/></eCitation>
