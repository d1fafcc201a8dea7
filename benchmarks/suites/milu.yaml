description: MILU with the authors' limit of 256 tokens, for agreement between several models
settings:
  eval_datasets: [MILU]
  max_new_tokens: 256
