description: The NeuroABench paper's table
settings:
  eval_datasets: [NeuroABench]
published:
  source: Song et al. 2025, arXiv:2512.06921
  differences: >-
    The prompt and the reading of replies are medgauge's own. The paper does not say which version of a
    provider's model it ran.
  # Left out are the open models, whose sizes the table does not give.
  models:
    gpt-4o(-[0-9-]+)?: {NeuroABench: 30.21}
    gemini-1\.5-pro(-[0-9]+)?: {NeuroABench: 38.83}
    gemini-2\.0-flash(-[0-9]+)?: {NeuroABench: 40.87}
    qwen-vl-max: {NeuroABench: 16.46}
    claude-3-5-sonnet-([0-9]+|latest): {NeuroABench: 41.51}
    claude-3-7-sonnet-([0-9]+|latest): {NeuroABench: 33.27}
