description: MedQA, MedMCQA and PubMedQA as lm-evaluation-harness 0.4.13 asks them
settings:
  eval_datasets: [MedQA_USMLE, MedMCQA, PubMedQA]
  scoring: loglikelihood
  chat_template: false
prompts:
  choice: "Question: {question}\n{options}\nAnswer:"
benchmarks:
  MedQA_USMLE:
    settings: {keep_spaces: true}
  MedMCQA:
    settings: {keep_spaces: true}
    prompts:
      choice: "Question: {question}\nChoices:\n{options}\nAnswer:"
  PubMedQA:
    settings: {scoring: loglikelihood_text}
    prompts:
      choice: "Abstract: {abstract}\nQuestion: {question}\nAnswer:"
  MMLU-medical: &mmlu
    settings: {keep_spaces: true}
    prompts:
      choice: "{question}\n{options}\nAnswer:"
  MMLU-all: *mmlu
