<?xml version="1.0" encoding="utf-8"?>
<eCitation><uId id="CXR9005"/><MedlineCitation><Article><Abstract>
<AbstractText Label="INDICATION">A made-up picture.</AbstractText>
<AbstractText Label="FINDINGS">A dense block with sharp corners is seen.</AbstractText>
<AbstractText Label="IMPRESSION">Likely a device.</AbstractText>
</Abstract></Article></MedlineCitation>
<parentImage id="CXR9005_IM-9005-1001"/><parentImage id="CXR9005_IM-9005-2001"/></eCitation>
