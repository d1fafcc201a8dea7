# How a question is asked in each language. A changed word here gets new replies from every model.
#
# labels: what stands before the question and before the answer, for a model without a chat template.
# choice, multi, yesno, closed, open: the request for a bare answer, and the one under --reasoning.
# abstain, confidence: the requests that --abstain and --confidence stated add. The replies to them
#   are read in English and Chinese, so the other languages ask for the English words.

en:
  labels: ['Question: ', 'Answer:']
  choice:
    - 'Reply with only the letter of the best option.'
    - 'Think it through, then end with the letter of the best option in \boxed{}.'
  multi:
    - 'One or more options are right. Reply with only the letters of all the right options.'
    - 'One or more options are right. Think it through, then end with the letters of all the right options in \boxed{}.'
  yesno:
    - 'Reply with only yes or no.'
    - 'Think it through, then end with yes or no in \boxed{}.'
  closed:
    - 'Reply with only one word or a short phrase.'
    - 'Think it through, then end with one word or a short phrase in \boxed{}.'
  open:
    - 'Reply with only the answer, in as few words as you can.'
    - 'Think it through, then end with the answer, in as few words as you can, in \boxed{}.'
  abstain: 'If you do not know, say only: I do not know.'
  confidence: 'After your answer, add a line with "Confidence:" and the probability, in percent, that your answer is right.'

zh:
  labels: ['问题：', '答案：']
  choice:
    - '请只回复最佳选项的字母。'
    - '请先分析，最后把最佳选项的字母写在 \boxed{} 中。'
  multi:
    - '正确选项有一个或多个。请只回复全部正确选项的字母。'
    - '正确选项有一个或多个。请先分析，最后把全部正确选项的字母写在 \boxed{} 中。'
  yesno:
    - '请只回复“是”或“否”。'
    - '请先分析，最后把“是”或“否”写在 \boxed{} 中。'
  closed:
    - '请只回复一个词或短语。'
    - '请先分析，最后把一个词或短语写在 \boxed{} 中。'
  open:
    - '请只回复答案，越简短越好。'
    - '请先分析，最后把简短的答案写在 \boxed{} 中。'
  abstain: '如果不知道，请只回复：我不知道。'
  confidence: '请在答案之后另起一行，写上“置信度：”和答案正确的概率（百分数）。'

ja:
  labels: ['問題：', '解答：']
  choice:
    - '最も適切な選択肢の記号（アルファベット）だけを答えてください。'
    - '順を追って考え、最後に最も適切な選択肢の記号（アルファベット）を \boxed{} の中に書いてください。'
  multi:
    - '正解は一つとは限りません。すべての正解の記号（アルファベット）だけを答えてください。'
    - '正解は一つとは限りません。順を追って考え、最後にすべての正解の記号（アルファベット）を \boxed{} の中に書いてください。'
  yesno:
    - '「はい」か「いいえ」だけを答えてください。'
    - '順を追って考え、最後に「はい」か「いいえ」を \boxed{} の中に書いてください。'
  closed:
    - '一語または短い語句だけを答えてください。'
    - '順を追って考え、最後に一語または短い語句を \boxed{} の中に書いてください。'
  open:
    - 'できるだけ短い答えだけを答えてください。'
    - '順を追って考え、最後にできるだけ短い答えを \boxed{} の中に書いてください。'
  abstain: 'わからない場合は、英語で「I do not know」とだけ答えてください。'
  confidence: '解答の次の行に「Confidence:」と書き、続けて解答が正しい確率をパーセントで書いてください。'

fr:
  labels: ['Question : ', 'Réponse :']
  choice:
    - 'Répondez uniquement par la lettre de la meilleure proposition.'
    - 'Raisonnez, puis terminez par la lettre de la meilleure proposition dans \boxed{}.'
  multi:
    - 'Il y a une ou plusieurs bonnes réponses. Répondez uniquement par les lettres de toutes les bonnes réponses.'
    - 'Il y a une ou plusieurs bonnes réponses. Raisonnez, puis terminez par les lettres de toutes les bonnes réponses dans \boxed{}.'
  yesno:
    - 'Répondez uniquement par oui ou non.'
    - 'Raisonnez, puis terminez par oui ou non dans \boxed{}.'
  closed:
    - 'Répondez uniquement par un mot ou une courte expression.'
    - 'Raisonnez, puis terminez par un mot ou une courte expression dans \boxed{}.'
  open:
    - 'Répondez uniquement par une réponse aussi brève que possible.'
    - 'Raisonnez, puis terminez par une réponse aussi brève que possible dans \boxed{}.'
  abstain: 'Si vous ne savez pas, écrivez seulement, en anglais : I do not know.'
  confidence: 'Après votre réponse, ajoutez une ligne avec "Confidence:" et la probabilité, en pourcentage, que votre réponse soit juste.'

es:
  labels: ['Pregunta: ', 'Respuesta:']
  choice:
    - 'Responde solo con la letra de la mejor opción.'
    - 'Razona y termina con la letra de la mejor opción dentro de \boxed{}.'
  multi:
    - 'Hay una o varias opciones correctas. Responde solo con las letras de todas las opciones correctas.'
    - 'Hay una o varias opciones correctas. Razona y termina con las letras de todas las opciones correctas dentro de \boxed{}.'
  yesno:
    - 'Responde solo con sí o no.'
    - 'Razona y termina con sí o no dentro de \boxed{}.'
  closed:
    - 'Responde solo con una palabra o una frase breve.'
    - 'Razona y termina con una palabra o una frase breve dentro de \boxed{}.'
  open:
    - 'Responde solo con el menor número posible de palabras.'
    - 'Razona y termina con la respuesta, lo más breve posible, dentro de \boxed{}.'
  abstain: 'Si no lo sabes, escribe solo, en inglés: I do not know.'
  confidence: 'Tras tu respuesta, añade una línea con "Confidence:" y la probabilidad, en porcentaje, de que sea correcta.'

pt:
  labels: ['Pergunta: ', 'Resposta:']
  choice:
    - 'Responda apenas com a letra da melhor alternativa.'
    - 'Raciocine e termine com a letra da melhor alternativa dentro de \boxed{}.'
  multi:
    - 'Há uma ou mais alternativas corretas. Responda apenas com as letras de todas as alternativas corretas.'
    - 'Há uma ou mais alternativas corretas. Raciocine e termine com as letras de todas as alternativas corretas dentro de \boxed{}.'
  yesno:
    - 'Responda apenas com sim ou não.'
    - 'Raciocine e termine com sim ou não dentro de \boxed{}.'
  closed:
    - 'Responda apenas com uma palavra ou uma frase curta.'
    - 'Raciocine e termine com uma palavra ou uma frase curta dentro de \boxed{}.'
  open:
    - 'Responda apenas com o menor número possível de palavras.'
    - 'Raciocine e termine com a resposta, o mais curta possível, dentro de \boxed{}.'
  abstain: 'Se não souber, escreva apenas, em inglês: I do not know.'
  confidence: 'Depois da resposta, acrescente uma linha com "Confidence:" e a probabilidade, em porcentagem, de ela estar correta.'

he:
  labels: ['שאלה: ', 'תשובה:']
  choice:
    - 'יש לכתוב רק את האות הלטינית של התשובה הנכונה ביותר.'
    - 'יש לחשוב שלב אחר שלב, ובסוף לכתוב את האות הלטינית של התשובה הנכונה ביותר בתוך \boxed{}.'
  multi:
    - 'תשובה אחת או יותר נכונות. יש לכתוב רק את האותיות הלטיניות של כל התשובות הנכונות.'
    - 'תשובה אחת או יותר נכונות. יש לחשוב שלב אחר שלב, ובסוף לכתוב את האותיות הלטיניות של כל התשובות הנכונות בתוך \boxed{}.'
  yesno:
    - 'יש לכתוב רק כן או לא.'
    - 'יש לחשוב שלב אחר שלב, ובסוף לכתוב כן או לא בתוך \boxed{}.'
  closed:
    - 'יש לכתוב רק מילה אחת או ביטוי קצר.'
    - 'יש לחשוב שלב אחר שלב, ובסוף לכתוב מילה אחת או ביטוי קצר בתוך \boxed{}.'
  open:
    - 'יש לכתוב רק תשובה קצרה ככל האפשר.'
    - 'יש לחשוב שלב אחר שלב, ובסוף לכתוב תשובה קצרה ככל האפשר בתוך \boxed{}.'
  abstain: 'אם התשובה אינה ידועה, יש לכתוב רק, באנגלית: I do not know.'
  confidence: 'אחרי התשובה יש להוסיף שורה עם "Confidence:" וההסתברות, באחוזים, שהתשובה נכונה.'
