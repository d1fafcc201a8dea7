description: The MedSPOT paper's table
settings:
  eval_datasets: [MedSPOT]
published:
  source: Shakeel et al. 2026, arXiv:2603.19993
  differences: >-
    The authors' scripts use other prompts, and differ from model to model in their tolerance and in how
    they read coordinates. Many of their figures fit 214 tasks, and the public set has 216.
  # Left out are the models whose scripts name another checkpoint than the paper does.
  models:
    gpt-4o-mini(-2024-07-18)?: {MedSPOT: 0}
    gpt-5(-2025-08-07)?: {MedSPOT: 2.8}
    Llama-3\.2-11B-Vision-Instruct: {MedSPOT: 0}
    Qwen2-VL-7B-Instruct: {MedSPOT: 0}
    gemma-3-27b-it: {MedSPOT: 0}
    UGround-V1-7B: {MedSPOT: 0.93}
    SeeClick: {MedSPOT: 1.4}
    Qwen2\.5-VL-7B-Instruct: {MedSPOT: 12.6}
    cogagent-9b-20241220: {MedSPOT: 15.4}
    Aguvis-7B-720P: {MedSPOT: 26.7}
    OS-Atlas-Base-7B: {MedSPOT: 26.6}
    Qwen3-VL-8B-Instruct: {MedSPOT: 35.0}
    GUI-Actor-7B-Qwen2(\.5)?-VL: {MedSPOT: 43.5}
