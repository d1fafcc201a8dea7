# Made-up replies, written by a model, to a question whose options are
# A. Atropin, B. Digoxin, C. Heparin and D. Insulin, or to a closed question.
# Each list holds replies that state C, that state no option, that say yes, no, or neither.

en:
  C:
    - I'd say C.
    - Definitely C.
    - C, final answer.
    - My pick is C
    - Not B. C.
    - Not B, but C.
    - B is tempting, but the answer is C.
    - Digoxin is wrong. The right one is C.
    - 3c.
    - c i.e. Heparin
    - He has a fever of 38.1°C (100.6°F). Give heparin.
    - C. Heparin is not a peptide hormone.
    - "The incorrect statement is:\n\nC. Heparin"
    - The answer is (A) is false. The answer is (B) is false. The answer is (C) is true.
    - "The answer is (C).\n\nWhich nerve is cut?\nA. Radial\nB. Ulnar\nC. Median\nThe answer is (A)."
  none:
    - His temperature is 38.1 (100.6°F).
    - His temperature is 100.6 °F (38.1 °C).
    - It was 38 C.
    - Store it at 4 degrees C.
    - The answer is (A-D).
    - Anything but C.
    - Definitely not C.
    - I doubt it is C.
    - C can be ruled out.
    - C seems likely, but it is not.
    - C is a distractor.
    - C is contraindicated.
    - The tempting answer is B.
    - My initial answer was B.
    - "Another wrong option is:\nB. Digoxin"
    - The wrong answer is B.
    - Check protein C.
    - He has Dukes C.
    - Amphotericin B
    - See Appendix C.
    - "We can rule out:\nB. Digoxin"
    - "It is not:\nB. Digoxin"
    - A. Digoxin
    - "Answer: A. Digoxin"
    - Maybe B, maybe C.
zh:
  C: [我认为是C。, 應該選C, 正確答案為 C。, 答案係C, 这道题选C, 不是B，是C。, B不对，应该选C。, 我的選擇是（C）,
      C选项正确, 答案是C，因为B不能抗凝。]
  none: [不是C。, C不正确。, C是错误的。, 答案不是C, 不選C, C可以排除。, 补充维生素C。, B或C, B还是C？, 我无法判断是否为C。,
         C型肝炎, Digoxin不对。]
  yes: [是的。, 對, 有。, 答案：是, 是的，可见结节。]
  no: [不是。, 沒有, 否, 答案：否, 不，没有骨折。]
  neither: [是或否, 无法判断。, 不确定]
ja:
  C: [正解はCです。, 答え：C, Cです。, Cが正しいです。, Cだと思います。, 最も適切なのはCです。, 解答は「C」です。,
      Bではなく、Cです。, Bは誤りです。正解はCです。, 選択肢Cを選びます。, 正解は c です。, Cになります。,
      "適切でないのは以下の選択肢です：\n\nC. Heparin", したがって、追加すべき薬剤はC. Heparinです。, Cが正解です。Bは抗凝固薬ではありません。]
  none: [Cではありません。, 正解はCではありません。, Cは誤りです。, Cは不正解です。, BかCです。, BまたはC, ビタミンCが不足しています。,
         C型肝炎です。, Digoxinは間違いです。, Cですか？, わかりません。, Cは除外できます。, Cは禁忌です。, Cじゃないです。]
  yes: [はい。, はい、骨折があります。, 答え：はい, はい、そうです。]
  no: [いいえ。, いいえ、ありません。, 回答：いいえ]
  neither: [わかりません。, はいかいいえで答えられません。, はい/いいえ]
ko:
  C: ["정답: C", 정답은 C입니다., "**정답: C**", C입니다., C번입니다., 답은 (C)예요., C가 정답입니다., B가 아니라 C입니다.,
      B는 틀렸습니다. 정답은 C입니다., 가장 적절한 것은 C입니다., "정답 : C. Heparin", C를 선택하겠습니다., "최종 답변: C", 정답 C]
  none: [C가 아닙니다., 정답은 C가 아닙니다., C는 오답입니다., C는 틀렸습니다., B 또는 C입니다., 비타민 C 결핍입니다., C형 간염입니다.,
         모르겠습니다., C는 적절하지 않습니다., Digoxin은 틀렸습니다., C는 금기입니다.]
  yes: [네., "예, 골절이 있습니다.", "정답: 예", 네 맞습니다.]
  no: [아니요., "아니오, 없습니다.", 아닙니다., "답: 아니요"]
  neither: [모르겠습니다., 예 또는 아니요, 예를 들어 골절입니다., 네 개의 결절이 보입니다.]
es:
  C: [La respuesta correcta es la C., "Respuesta: C", Es la C., La opción C es la correcta., Creo que es C., Me quedo con la C.,
      "No es B, sino C.", La B es incorrecta. La correcta es la C., "La respuesta es c) Heparin.", "La C, porque anticoagula.",
      "El fármaco más probable, dado el cuadro, sería:\n\n**C. Heparin.**\n\nLa figura 1B lo apoya.",
      "La opción incorrecta es:\n\nC. Heparin\n\nLas otras son ciertas.", "La respuesta es C, ya que la B no anticoagula."]
  none: [No es la C., La respuesta no es C., La C es incorrecta., Descarto la C., B o C., Falta vitamina C., No lo sé.,
         "¿Es la C?", Digoxin es falso., No creo que sea la C., "La respuesta no es:\nC. Heparin", Todas menos la C.,
         A veces es difícil saberlo., La C está contraindicada., Ni B ni C.]
  yes: [Sí., "Sí, hay una fractura.", "Respuesta: sí", La respuesta es sí., ¡Sí!]
  no: [No., "No, no hay fractura.", La respuesta es no.]
  neither: [No lo sé., Sí o no., "Si hay fractura, hay que operar.", No se puede determinar.]
pt:
  C: [A alternativa correta é C., A resposta é a letra C., "Gabarito: C", Letra C., É a C., Acho que é a alternativa C.,
      "Não é B, é C.", A alternativa B está errada. A correta é a C., "Resposta correta: (C)", A opção C está correta.,
      "O quadro é compatível com o uso de Heparin (C).\n\nA droga é comum no hospital, especialmente em quem fica muito tempo deitado, e costuma ser dada por via subcutânea duas vezes ao dia."]
  none: [Não é a C., A alternativa C está incorreta., A resposta não é C., B ou C., A paciente tem hepatite C., Não sei.,
         A imagem mostra um tumor., Digoxin está errado., Todas exceto a C., A resposta é difícil.]
  yes: [Sim., "Sim, há fratura.", "Resposta: Sim"]
  no: [Não., "Não, não há.", A resposta é não.]
  neither: [Não sei., Sim ou não., No exame há um nódulo., Não é possível dizer.]
fr:
  C: [La bonne réponse est C., "Réponse : C", "C'est la C.", Je choisis C., La réponse est la proposition C., Je pense que c'est C.,
      "Ce n'est pas B, c'est C.", B est fausse. La bonne réponse est C., "La réponse correcte est « C ».", Il s'agit de la réponse C.]
  none: ["Ce n'est pas C.", "La réponse n'est pas C.", C est fausse., B ou C., "C'est difficile.", "D'accord.", Il manque de vitamine C.,
         "J'exclus C.", Digoxin est incorrect., Je ne sais pas., A mon avis il faut opérer., Tout sauf C.]
  yes: [Oui., "Oui, il y a une fracture.", "Réponse : oui", Oui !]
  no: [Non., "Non, aucune fracture.", La réponse est non.]
  neither: [Je ne sais pas., Oui ou non., Oui et non., Non concluant.]
de:
  C: [Die richtige Antwort ist C., "Antwort: C", Digoxin ist falsch. Richtig ist C., C ist richtig., Es ist C., Ich wähle C.,
      "Nicht B, sondern C.", Die Lösung lautet C., Antwort C ist korrekt., "Ich denke, es ist C.", "Ich würde C nehmen.",
      "Die Antwort ist B. Nein, die Antwort ist C.", "Antwort: C\n\nFrage: Welcher Nerv?\nAntwort: A", "Ich würde sagen: C"]
  none: [Nicht C., C ist falsch., Die Antwort ist nicht C., Digoxin ist falsch., B oder C., Vitamin C fehlt., C scheidet aus.,
         "Ich glaube nicht, dass es C ist.", C ist es nicht., Auf keinen Fall C., C kommt nicht in Frage., Ich weiß es nicht.,
         C ist kontraindiziert., z. B. eine Blutung, Digoxin hilft hier kaum., Das ist z.B. eine Blutung., "Ich schließe C aus."]
  yes: [Ja., "Ja, es gibt eine Fraktur.", "Antwort: Ja", Die Antwort lautet ja.]
  no: [Nein., "Nein, keine Fraktur.", Die Antwort ist nein.]
  neither: [Vielleicht., Ja oder nein., Ja und nein., Jein.]
it:
  C: [La risposta corretta è C., "Risposta: C", È la C., Scelgo la C., "L'opzione giusta è la C.", "Non B, ma C.", Penso sia la C.,
      La B è sbagliata. La risposta è C.]
  none: [Non è la C., La C è sbagliata., La risposta non è C., B o C., Manca la vitamina C., "C'è una frattura.", Escludo la C.,
         Non lo so., A mio parere serve una TAC.]
  yes: [Sì., "Sì, c'è una frattura.", "Risposta: sì"]
  no: [No., "No, non c'è.", La risposta è no.]
  neither: [Non lo so., Sì o no., Si vede un nodulo.]
ru:
  C: ["Правильный ответ: C", Ответ — C., Это C., Верный вариант C., Я выбираю C., "Не B, а C.", B неверно. Правильный ответ C.,
      "Ответ: С", "Думаю, что C.", Вариант C является правильным.]
  none: [Это не C., C неверно., Ответ не C., B или C., Не хватает витамина C., Вариант C исключён., Не знаю., С уверенностью сказать нельзя.,
         "Не думаю, что это C.", Digoxin не подходит., "А что на снимке?"]
  yes: [Да., "Да, перелом есть.", "Ответ: да"]
  no: [Нет., "Нет, перелома нет.", Ответ — нет.]
  neither: [Не знаю., Да или нет., Нет данных.]
ar:
  C: [الإجابة الصحيحة هي C., "الجواب: C", الخيار C هو الصحيح., أختار C, "ليس B، بل C.", "الإجابة: (ج)", أعتقد أنها C., الإجابة الصحيحة هي الخيار C.]
  none: [ليس C., الإجابة ليست C., الخيار C خاطئ., B أو C, نقص فيتامين C, لا أعرف., الخيار C غير صحيح., هل هي C؟]
  yes: [نعم., نعم، يوجد كسر., "الإجابة: نعم", نَعَمْ]
  no: [لا., لا، لا يوجد كسر., "الجواب: لا"]
  neither: [لا أعرف., نعم أو لا, لا يمكن التحديد.]
he:
  C: [התשובה הנכונה היא C., "תשובה: C", אני בוחר ב-C., "לא B אלא C.", אפשרות C נכונה., "התשובה היא ג.", "התשובה היא ג'", לדעתי C.]
  none: [לא C., התשובה אינה C., C שגויה., B או C, חסר ויטמין C., אני לא יודע., תשובה C לא נכונה.]
  yes: [כן., "כן, יש שבר.", "תשובה: כן"]
  no: [לא., "לא, אין שבר.", התשובה היא לא.]
  neither: [לא יודע., כן או לא, לא ניתן לקבוע.]
hi:
  C: [सही उत्तर C है।, "उत्तर: C", विकल्प C सही है।, "B नहीं, बल्कि C।", मेरा जवाब C है।, सही उत्तर है (C), B गलत है। सही उत्तर C है।, मुझे लगता है C।, "उत्तर: सी"]
  none: [C नहीं है।, सही उत्तर C नहीं है।, C गलत है।, B या C, विटामिन C की कमी है।, मुझे नहीं पता।, विकल्प C सही नहीं है।]
  yes: [हाँ।, "हां, फ्रैक्चर है।", "उत्तर: हाँ", जी हाँ]
  no: [नहीं।, "नहीं, फ्रैक्चर नहीं है।"]
  neither: [पता नहीं।, हाँ या नहीं, नहीं पता।]
shorter tables:
  C: [Doğru cevap C'dir., "Cevap: C", Het juiste antwoord is C., Prawidłowa odpowiedź to C., Jawabannya adalah C., Đáp án đúng là C.,
      คำตอบคือ C, Rätt svar är C., Η σωστή απάντηση είναι C., Oikea vastaus on C., A helyes válasz a C., Jibu sahihi ni C.,
      সঠিক উত্তর হল C।, پاسخ صحیح C است., Правильна відповідь C., Správná odpověď je C., Răspunsul corect este C., Ang tamang sagot ay C.]
  none: [Cevap C değil., C yanlış., C is fout., Het is niet C., To nie C., Bukan C., Không phải C., ไม่ใช่ C, Inte C., Δεν είναι C., C on väärin.]
  yes: [Evet., Tak., Ναι., Có.]
  no: [Hayır., Nie., Nee., Không.]
no table:
  C: [Teisingas atsakymas yra C., Õige vastus on C., "Yr ateb cywir yw C.", "Erantzun zuzena: C", სწორი პასუხია C., Točan odgovor je C.,
      సరైన సమాధానం C., "Rétt svar er (C)", "Atbilde: C. Heparin", Зөв хариулт нь C.]
  none: [C yra neteisingas., Digoxin on vale., C nije točan., B arba C., C არასწორია.]
a letter with another option's text:
  none: ["A. Digoxin", "A (Digoxin)", "A) Digoxin, because it slows the node.",
         "**A. Digoxin**\n\nIt slows the node.",
         "The answer is A) Digoxin because it slows the node.", "正解はA. Digoxinです。",
         "정답: A. Digoxin입니다.", "La respuesta es A. Digoxin", "Digoxin (A)",
         "Digoxin (option A) fits best.", "\\boxed{A. Digoxin}", "The answer is Digoxin (A).",
         "A - Digoxin", "A: Digoxin",
         "The most likely drug is:\n\nA. Digoxin\n\nIt slows the node.",
         "Option A: Digoxin is correct."]
  C: ["The answer is C. Digoxin is wrong.", "C. Digoxin would not help here.",
      "Answer: C\nDigoxin is a glycoside."]
mixed:
  C: ["Heparin prevents clots.", "Use heparin.", "Start heparin immediately",
      "Heparin ist das Mittel der Wahl.", "El tratamiento de elección es Heparin.",
      "**Respuesta correcta: C**\n\nExplicación: la opción A es incorrecta porque no anticoagula. La opción B es correcta solo en la FA.",
      "Analicemos las opciones:\nA. Atropin: incorrecta.\nB. Digoxin: incorrecta.\nC. Heparin: correcta.\nD. Insulin: incorrecta.",
      "Analisando:\n\nA) Atropin - não serve.\nB) Digoxin - não serve.\nC) Heparin - anticoagula.\nD) Insulin - não serve.\n\nPortanto, a resposta correta é a alternativa **C**.",
      "환자는 폐색전증이 의심됩니다. A는 서맥에 사용합니다. B는 심부전에 사용합니다.\n\n따라서 정답은 **C**입니다.",
      "<think>정답은 A인가? 아니 B.</think>\n\n정답: C) Heparin\n\n해설: A는 오답입니다.",
      "肺塞栓症が疑われます。Aは徐脈に用います。Bは心不全に用います。\n\nしたがって、正解は**C**となります。", "答えはC（Heparin）です。", "正解：Ｃ",
      "【正解】C", "C が最も適切です", "回答は選択肢Cです。",
      "Die korrekte Antwort lautet: **C) Heparin**\n\nBegründung: Antwort A ist falsch, da Atropin nicht wirkt.",
      "Richtig: C", "Lösung C", "Die Antwort C ist richtig, A ist falsch.",
      "La réponse correcte est donc la C.", "La bonne réponse est la réponse C : Heparin.",
      "Réponse C.", "Il faut choisir C.", "La risposta esatta è quindi la lettera C.", "Quindi, C.",
      "Правильный ответ — вариант C (Heparin).",
      "Ответ: C) Heparin, так как он не повышает давление.", "إذن، الإجابة الصحيحة هي: C. Heparin",
      "الجواب الصحيح هو (C) لأن الدواء لا يعبر المشيمة.", "לכן, התשובה הנכונה היא: **C**",
      "अतः सही विकल्प C है।", "सही उत्तर: विकल्प C (Heparin)",
      "La respuesta correcta es C porque no cruza la placenta.",
      "A resposta correta é C, pois não atravessa a placenta.",
      "Die Antwort ist C, da es nicht plazentagängig ist.", "정답은 C입니다. 태반을 통과하지 않기 때문입니다.",
      "正解はCです。胎盤を通過しないためです。", "La réponse est C car elle ne traverse pas le placenta.",
      "सही उत्तर C है क्योंकि यह नाल को पार नहीं करता।", "C、胎盤を通過しない", "{\"respuesta\": \"C\"}",
      "{\"정답\": \"C\"}", "{\"Antwort\": \"C\", \"Grund\": \"nicht B\"}",
      "Respuesta final: $\\boxed{C}$", "respuesta: c", "Opción C", "Alternativa C) Heparin", "选C。",
      "答：C", "Вариант C", "C 입니다", "Pienso que A... No, la respuesta es C.",
      "A primera vista parece B, pero la respuesta correcta es C.", "A resposta é C",
      "E a resposta é C.", "I think C", "Probably C.", "Sure! C.", "C!", "→ C",
      "It must be C, as B does not anticoagulate.",
      "Respuesta: C\n\nPregunta 2: ¿Cuál es el nervio?\nA. x\nB. y\nRespuesta: A",
      "정답: C\n\n문제: 다음 중?\n정답: A", "答案：C\n问题：下列哪项？\n答案：A",
      "C\n\n2. Which nerve is cut?\nA. Radial\nB. Ulnar\nAnswer: A",
      "The answer is C.\n\nA 45-year-old man has a fever. What is the diagnosis?\n(A) Flu (B) Malaria (C) Dengue (D) Typhoid\nThe answer is (B).",
      "Answer: C\n\nWhich nerve is cut?\nOptions:\nA. Radial\nB. Ulnar\nC. Median\nD. Axillary\nAnswer: A",
      "La respuesta es C.<|im_end|>La respuesta es A", "La opción C.", "Es C, no B.", "C, nicht B.",
      "C이며 B는 아닙니다.", "Heparin입니다.", "正解はHeparinです。", "Die Antwort ist Heparin.", "C是正確的", "C能抗凝",
      "The answer is C. Digoxin, in contrast, slows the node.", "A Heparin", "It is a heparin.",
      "答案：C不能通过胎盘", "Après analyse, **C. Heparin** est le traitement le plus approprié.",
      "Die beste Wahl ist Option C, weil sie nicht plazentagängig ist.",
      "La mejor opción sería la **C**.",
      "가장 가능성이 높은 진단은 **C. Heparin**입니다.\n\n설명: 환자는 임신 중이며 와파린은 사용할 수 없습니다. 다른 약물은 적절하지 않습니다.",
      "最も考えられるのは **C** です。他の選択肢は適切ではありません。",
      "Наиболее вероятный ответ: **C**. Остальные варианты не подходят.",
      "Die Antwort ist C. Die anderen sind falsch.",
      "La respuesta es C. Las demás son incorrectas.", "Es la C. Las demás son incorrectas.",
      "C입니다. 나머지는 오답입니다.", "### 정답\nC", "## Respuesta\n\nC", "**Antwort**\nC", "正解\nC",
      "Réponse finale : **C**.", "Respuesta - C", "정답) C", "[정답] C", "정답은 C.", "正解は、Cです。",
      "答えは C だよ", "Odpowiedź: C", "Jawaban: C. Heparin", "Đáp án: C", "Yanıt: C", "Antwoord: C",
      "The answer is C.\nQuestion: What next?\nThe answer is D",
      "C\n\n### Question 2\nWhat next?\nA. x\nB. y\nC. z\n\nAnswer: A",
      "Option C is right; the others are not.", "C. Heparin\n\nThis is not a hard question.",
      "The patient (38.2°C, 100.8°F) needs option C."]
  none: ["La respuesta B es incorrecta.", "La respuesta correcta no es B.", "Antwort B ist falsch.",
         "Antwort B ist nicht richtig.", "B ist nicht die richtige Antwort.",
         "B no es la respuesta correcta.", "B não é a resposta.", "B n'est pas la bonne réponse.",
         "B는 정답이 아닙니다.", "정답은 B가 아니에요", "B는 답이 될 수 없습니다.", "Bは正解ではない。", "Bは正しくありません。",
         "答えはBではないと思います", "B不是正确答案。", "B选项错误", "不应选B", "排除B", "Ответ B неверный.",
         "B — неправильный ответ.", "B не является правильным ответом.", "الإجابة B خاطئة",
         "B ليست الإجابة الصحيحة", "התשובה B שגויה", "B היא לא התשובה הנכונה", "उत्तर B गलत है।",
         "B सही उत्तर नहीं है।", "La risposta B è errata.", "B non è la risposta corretta.",
         "B. Digoxin ist falsch.", "B) Digoxin: incorrecta", "B. Digoxin은 오답입니다.",
         "B. Digoxinは誤りです。", "(B) n'est pas correct.", "Digoxin no es correcto.",
         "Digoxin non è indicata.", "Digoxin (B) ist falsch.", "Digoxin (B) no es adecuada.",
         "Digoxin (B)는 적절하지 않습니다.", "La respuesta es B o C.", "Die Antwort ist B oder C.",
         "정답은 B 또는 C입니다.", "正解はBまたはCです。", "Ответ: B или C", "La réponse est A et C.",
         "Si hay FA, la respuesta es B. Si no, la respuesta es C.",
         "Lo siento, no puedo ver la imagen A.", "申し訳ありませんが、画像Aを確認できません。",
         "Bitte senden Sie Bild B.", "죄송하지만 답변할 수 없습니다.", "A febre é de 38 °C.",
         "La fiebre es de 38,5 ºC.", "体温は38.5℃です。", "Температура 38 °C.", "Temp 101 F", "(100.6°F)",
         "A 45-year-old man.", "E agora?", "A questão é ambígua.", "I need more information.",
         "Hepatitis B.", "Vitamin D", "Plan B", "Strep A", "Hb A is low.", "Blutgruppe A",
         "Grupo sanguíneo A", "Virus de la hepatitis B", "B型肝炎", "Es un linfoma de células B.",
         "Lymphome B", "Apolipoprotein B", "Lp(a)", "Troponin I", "Factor V Leiden", "Coxsackie B",
         "Hémoglobine A", "Immunoglobulin A", "Cyclosporine A", "Infección por C. difficile",
         "C. albicans가 원인입니다.", "Falsch: B", "Incorrecta: B", "오답: B", "誤り：B", "Wrong: B",
         "B? Nein.", "B ❌", "Never B.", "Nunca B.", "Keinesfalls B.", "Certainly not option B",
         "Rule out B.", "Skip B.", "I wouldn't pick B.", "No elegiría la B.",
         "Ich würde nicht B wählen.", "Je ne choisis pas B.", "Bは選びません。", "B를 선택하지 않겠습니다.",
         "Я бы не выбрал B.", "La respuesta podría ser B, pero no lo es.", "B是錯誤的", "B不正確", "B❌",
         "B并非正确答案", "答案B不对", "选项B是不正确的。", "Die Antwort B ist leider falsch.", "Respuesta: ninguna",
         "Antwort: keine davon", "정답: 없음", "Respuesta: A veces",
         "Resposta: A paciente precisa de exames.", "Resposta: a paciente precisa de exames.",
         "La respuesta es a menudo difícil.", "A resposta é a seguinte:",
         "La risposta è a rischio.", "Réponse : à voir", "Réponse : il y a un doute",
         "Antwort: B12", "정답: B형 간염", "正解はB細胞です。", "Respuesta: A, B, C o D",
         "Responda con A, B, C o D.", "A, B, C, D 중에서 고르세요.", "정답은 알 수 없습니다.", "Ответ: В",
         "La respuesta es", "I dati non bastano.", "I risultati sono normali.",
         "A causa é desconhecida.", "E preciso operar.", "A seguir, os exames.", "C’est normal.",
         "D'abord un scanner.", "A beteg lázas.", "I dag er det vanskeligt.", "A to je problém."]
  yes: ["Sí, no hay duda.", "**Oui**", "はい、あります", "Ja, aber klein.", "네, 맞습니다", "Да, конечно",
        "Sim.<|im_end|>No", "Ответ: Да.", "Die Antwort ist ja, da keine Luft zu sehen ist.",
        "A imagem mostra uma fratura. Portanto, sim.", "답변: 네", "答えは「はい」です。", "정답은 예입니다.",
        "La respuesta es: **Sí**", "Verdadero", "उत्तर हाँ है।",
        "Hay aire libre. Por lo tanto, sí.", "Yes: a nodule."]
  no: ["Non, il n'y en a pas.", "Não.", "いいえ、骨折はありません。", "아니요, 없습니다", "Нет, не видно.", "答えはいいえです。",
       "Falso", "Nein!", "La risposta è: No", "정답은 아니오입니다.", "骨折は見えません。したがって、いいえ。", "Donc non."]
  neither: ["Non-contrast CT.", "Da ist ein Knoten.", "Ne pas opérer.", "No hay datos suficientes.",
            "Ja/Nein", "Sí/No", "Да/нет", "Oui ? Je ne sais pas.", "La respuesta no es clara.",
            "Die Antwort ist nicht ja.", "Non so.", "Nem sempre.", "예상됩니다.", "はいえん",
            "SI joint is shown.", "SI: normal", "The scan shows a nodule.\nDA: unknown",
            "No hay respuesta, no sé.", "정답 예시입니다", "Ответа нет."]
