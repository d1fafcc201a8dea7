choice: "Question: {question}\n{options}\nAnswer:"
judge: "Q: {question}\nGold: {reference}\nGiven: {answer}\nEnd with VERDICT: CORRECT or VERDICT: INCORRECT."
clinic:
  open: "{question} Answer in one phrase."
