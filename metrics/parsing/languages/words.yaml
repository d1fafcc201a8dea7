# The words by which a reply is read, one table a language. A table may leave out any list.
#
#   answer, option   nouns for the answer ("Answer: B") and for an option ("option B")
#   right, wrong     what an option is called when it is chosen, and when it is turned down
#   is, the          what links a noun to the answer, and articles
#   choose           verbs that commit to what they name
#   yes, no          whole answers to a closed question
#   not, or, and     negations, and what joins alternatives or a list
#   but              what ends a clause: "but", "because", "so"
#   so               those of them that open a conclusion
#   that             what carries a clause on after a comma, as in "Ich glaube nicht, dass"
#   if, other, wait  a condition, an answer besides the chosen one, and second thoughts
#   maybe, would     what softens an alternative ("or perhaps C"), and the conditional mood
#   think            what reports a statement: "believe that". Forms that mean "I think" stay out
#   hearsay, own     what makes such a thought another's or a slip, and what makes it the writer's
#   check            what shows that a question is about the writer's own answer: "Am I sure?"
#   yet              what opens such a question: "But is it safe?"
#   asks             what shows a question that has no question mark
#   question         the heading of a question, in which # stands for its number
#   terms            nouns beside which a letter is part of a name: vitamin D, B cell
#   letters          the language's own labels for the options A, B, C and so on; "-" for none
#   prefixes         what may be written on to the front of any word
#   false_friends    words that deny in another language, but not in this one
#
# Case does not matter. A final * stands for any ending. A word must stand whole, except in the
# scripts of Chinese, Japanese, Korean and Thai. Every table applies to every reply, so leave out
# a short word that commonly means something else in English. The tables were written by a model.

en:
  answer: [answer, answers]
  option: [option, options, choice, choices, letter, statement]
  right: [correct, right, true, best, final, likeliest, most likely, most appropriate]
  wrong: [wrong, incorrect, false, untrue, unlikely, inappropriate, implausible, impossible,
          ruled out, rule out, rules out, exclud*, eliminat*, reject*, discard*, dismiss*,
          distractor*, mistake*, least, less likely, nonsense, absurd, a trap, red herring, decoy]
  is: [is, are, was, be, it's]
  the: [the]
  choose: [choose, pick, select, go with, going with, go for]
  yes: [yes, yeah, yep]
  no: [no, nope]
  not: [not, no, never, neither, nor, none, cannot, can't, isn't, aren't, wasn't, don't, doesn't,
        didn't, won't, wouldn't, couldn't, shouldn't, except, anything but, everything but,
        all but, other than, rather than, instead of, unlike, doubt, avoid, forget, unable, unsure]
  or: [or]
  and: [and]
  but: [but, because, since, so, therefore, thus, hence, however, whereas, while, which, given]
  if: [if, unless, whether]
  other: [other, others, another, remaining]
  maybe: [maybe, perhaps, possibly, probably, potentially, alternatively, else, even, could be,
          might be, may be, could also be, might also be, may also be, could equally be,
          it could be, it could also be, it might also be, it may also be, it could equally be]
  think: [think, thinks, believe, believes, assume, assumes, argue, argues, claim, claims,
          evidence that, proof that, sure, convinced]
  hearsay: [some, many, students, candidates, people, tempting, tempted, mistake*, wrongly, often]
  own: [i, we]
  yet: [but, however, yet, or, so, then]
  check: [that right, that correct, this right, this correct, that so, sure, really, what about,
          what if, why not, am i, did i, have i, should i, could it be]
  asks: [which of the following]
  question: [question, next question, new question, problem, q, follow-up question,
             follow up question, followup question, bonus question, another question,
             additional question, practice question, related question]
  terms: [vitamin*, vit, hepatitis, hep, influenza, flu, haemophilia, hemophilia, strep*, type*,
          group*, class*, grade, stage, phase, factor, figure*, fig, panel, image, picture, table,
          lead, zone, plan, part, point, site, area, region, structure, patient, drug, complex,
          cell*, lymphocyte*, wave*, virus*, antigen*, protein*, peptide*, appendix, section,
          degree*]

zh:
  answer: [答案, 回答, 解答]
  option: [选项, 選項]
  right: [正确, 正確, 最佳, 最终, 最終, 最可能, 最合适, 最合適, 最适当, 最適當, 最恰当, 最符合]
  wrong: [错, 錯誤, 是錯, 不正确, 不正確, 不对, 不對, 不符, 不选, 不選, 排除, 陷阱, 干扰项, 干擾項,
          站不住脚, 荒谬]
  is: [是, 为, 為, 应该是, 應該是, 应为, 應為, 应是, 應是]
  choose: [我選, 我選擇, 故選, 應選]
  yes: [是, 是的, 对, 對, 對的, 有]
  no: [不是, 否, 不, 没有, 沒有, 不對]
  not: [不是, 不会, 不會, 不能, 不可, 不应, 不應, 不太, 不要, 不认为, 不認為, 并非, 並非, 而非,
        没有, 沒有, 无法, 無法, 除了, 不觉得, 不覺得, 不确定, 不確定, 不相信, 不代表, 不意味,
        不见得, 不見得, 不同意, 不一定, 未必, 很难说, 很難說, 不敢]
  or: [或, 或者, 还是, 還是, 或是, 抑或, 要么]
  and: [和, 及, 与, 與]
  but: [但, 因为, 因為, 所以, 因此, 而是, 故]
  if: [如果, 假如]
  other: [其他, 其余, 其餘]
  maybe: [可能, 也可能, 也有可能, 也许, 也許, 或许, 或許, 也可以]
  think: [认为, 認為, 以为, 以為, 觉得, 覺得, 能说, 能說, 难说, 難說, 人说, 人說,
          表明, 证明, 證明, 显示, 顯示, 支持, 确定,
          確定, 肯定, 断定, 相信, 代表, 意味, 见得, 見得, 同意, 声称]
  hearsay: [有人, 些人, 多人, 少人, 的人, 部分人, 考生, 学生, 學生, 同学, 同學, 初学者, 误, 誤, 错,
            錯, 容易, 常被, 往往, 乍看, 本以为, 原以为, 有观点]
  own: [我, 我们, 我們, 笔者]
  yet: [但, 不过, 可是, 难道, 那么]
  check: [对吗, 對嗎, 对不对, 确定吗, 真的]
  asks: [下列哪, 以下哪, 下列何]
  question: [问题, 問題, 题目, 題目, 下一题, 问, "第#题", "第#題", "第#问", 追问]
  terms: [维生素, 維生素, 图, 圖, 型, 细胞, 細胞, 蛋白, 血型]

ja:
  answer: [正解, 正答, 答え, 解答, 回答]
  option: [選択肢, 選択]
  right: [正しい, 適切, 最も, 最適, 最善, 妥当, 最終]
  wrong: [不正解, 誤り, 誤っ, 誤答, 間違, 違い, 違う, 不適, 除外, 否定的, 考えにく, 可能性は低,
          可能性が低, ひっかけ, 引っかけ, 引っ掛け, 論外]
  is: [は, が, です, だ, である, でしょう, になります, となります]
  choose: [を選び, を選ぶ, を選択, と思います, と思う, と考えます, と考えられます]
  yes: [はい, ええ, そうです, あります]
  no: [いいえ, いえ, ありません, 違います]
  not: [ない, なく, なかっ, ません, 以外, せず, 疑わしい, 疑問]
  or: [または, 又は, もしくは, あるいは, か, 或いは, 若しくは, それとも, ないしは]
  and: [と, および, 及び]
  but: [ため, ので, から, しかし, したがって, 従って, よって, なぜなら, なく, であり, ですが]
  so: [したがって, 従って, よって]
  if: [もし, ならば, であれば, なら]
  other: [他の, 他は, ほかの, 次に可能性]
  wait: [訂正, 失礼しました, いや, 待って]
  maybe: [おそらく, 恐らく, たぶん, 多分, もしかすると, もしかしたら, 場合によっては]
  think: [と思, と考え, と判断, と答え, と言, という, と誤, と勘違, と信じ, に見え, に思え]
  hearsay: [がち, やすい, やすく, 人も, 人が, 人は, 方も, 受験生, 学生, 誤解, 勘違, 一見, 意見も,
            てしま]
  yet: [しかし, でも]
  check: [本当に, 合って]
  asks: [どれか, 選べ]
  question: [問題, 質問, 設問, 問, 次の問題, "第#問"]
  terms: [ビタミン, 図, 型, 群, 細胞, 波, リンパ, ペプチド, 反応性, 抗原, 血友病, 別冊]

ko:
  answer: [정답, 답변, 해답, 답]
  option: [선택지, 보기, 옵션, 번]
  right: [올바른, 옳은, 옳습, 맞습, 맞는, 맞아, 맞다, 가장, 적절, 최종]
  wrong: [오답, 틀리, 틀린, 틀렸, 틀립, 틀림, 잘못, 부적절, 부적합, 배제, 제외, 가능성이 낮,
          가능성은 낮, 함정]
  is: [은, 는, 이, 가, 입니다, 이다, 예요, 이에요, 임]
  choose: [선택합, 선택하겠, 고르겠, 생각합, 같습니다]
  yes: [네, 예, 네 맞습니다, 예 맞습니다, 그렇습니다, 맞습니다, 있습니다]
  no: [아니요, 아니오, 아뇨, 아닙니다, 아니, 없습니다]
  not: [아니, 아닙, 아닌, 아님, 아닐, 아냐, 않, 없, 못, 안 됩, 안 돼, 안 맞, 말고, 의문, 의심스럽]
  or: [또는, 혹은, 이나, 나, 이거나, 거나, 아니면, 내지]
  and: [와, 과, 및, 그리고]
  but: [하지만, 그러나, 지만, 따라서, 그러므로, 므로, 때문에, 왜냐하면, 아니라, 아니고, 말고, 이며, 이고]
  so: [따라서, 그러므로]
  if: [만약, 만일, 다면, 라면]
  other: [다른, 나머지]
  wait: [정정, 잠깐, 다시 생각]
  maybe: [아마, 아마도, 어쩌면, 혹시]
  think: [라고, 로 생각, 로 착각, 로 오해, 로 오인, 인 줄, 처럼]
  hearsay: [기 쉽, 기 쉬, 사람, 학생, 수험생, 착각, 오해, 오인, 흔히, 언뜻, 경우가 많, 의견도]
  yet: [하지만, 그러나, 그런데]
  check: [정말, 맞나, 맞을까]
  asks: [고르시오]
  question: [문제, 질문, 다음 문제, "#번 문제", 추가 질문]
  terms: [비타민, 그림, 형, 군, 세포, 림프구, 항원, 단백, 혈우병]

es:
  answer: [respuesta*, solución]
  option: [opción, opcion, opciones, alternativa*, letra, inciso, afirmación]
  right: [correcta*, correcto*, verdader*, acertad*, mejor, final, más probable, más adecuad*,
          más apropiad*, más indicad*]
  wrong: [incorrect*, falso, falsa, falsos, falsas, erróne*, equivocad*, descart*, excluid*,
          improbable, poco probable, menos probable, inadecuad*, está mal, trampa, absurd*,
          disparate, tontería, excluir*, excluye*]
  is: [es, son, sería, será, sea, debe ser, debería ser]
  the: [el, la, los, las, un, una]
  choose: [elijo, elegiría, escojo, selecciono, diría, me quedo con]
  yes: [sí, si, verdadero, cierto]
  no: [no, falso]
  not: [no, no es, no son, no sería, no seria, no parece, no puede, ni, nunca, tampoco, ningun*,
        excepto, salvo, menos la, menos el, en vez de, en lugar de, dudo, dudamos, dudoso, dudosa,
        difícilmente, evitaría]
  or: [o, u, o bien, y/o]
  and: [y]
  but: [pero, sino, porque, ya que, dado que, puesto que, por lo tanto, por tanto, así que, mientras]
  so: [por lo tanto, por tanto, así que]
  if: [si hubiera, si fuera, si tuviera, si el, si la, si hay, si se, si no, en caso de, si estuv*,
       si está, si tiene, si es, si fuese, si tuviese, si hubiese]
  other: [otra*, otro*, demás, segunda]
  wait: [espera, corrección, perdón, pensándolo bien, en realidad, mejor dicho]
  maybe: [quizá, quizás, quiza, quizas, tal vez, acaso, posiblemente, probablemente, también,
          puede ser, podría ser, incluso]
  would: [sería, seria, habría sido, hubiera sido]
  think: [cree, creen, creer, piensa, piensan, pensar, dicen, dirían, decir, suponen, suponer,
          afirman, consideran, parecer]
  hearsay: [muchos, muchas, algunos, algunas, alguien, hay quien*, estudiantes, error, tentador,
            podría*, suele*]
  yet: [pero, sin embargo]
  check: [seguro, segura, de verdad]
  question: [pregunta, siguiente pregunta]
  terms: [vitamina*, tipo, grupo, clase, grado, estadio, figura, imagen, célula*, linfocito*, onda*,
          gripe, sanguíneo, hemofilia, proteína*]

pt:
  answer: [resposta*, gabarito]
  option: [opção, opcao, opções, alternativa*, letra, item, afirmativa, afirmação]
  right: [corret*, certa, certo, verdadeir*, melhor, final, mais provável, mais adequad*,
          mais apropriad*, mais indicad*]
  wrong: [incorret*, errad*, falso, falsa, falsos, falsas, descart*, excluíd*, improvável,
          pouco provável, menos provável, inadequad*, pegadinha, armadilha, absurd*, distrator*,
          excluir]
  is: [é, são, seria, será, está, deve ser]
  the: [o, a, os, as, um, uma]
  choose: [escolho, escolheria, marco, marcaria, diria, fico com]
  yes: [sim, verdadeiro]
  no: [não, nao, falso]
  not: [não, nao, nem, nunca, nenhum*, exceto, menos a, menos o, em vez de, duvido, duvidamos,
        duvidos*, dificilmente, evitaria]
  or: [ou, ou então, e/ou]
  and: [e]
  but: [mas, porém, porque, pois, já que, uma vez que, portanto, logo, assim, enquanto]
  so: [portanto, logo, assim]
  if: [se houvesse, se fosse, se tivesse, se houver, se o, se a, se estiv*, se tiver, se for,
       se ela, se ele]
  other: [outra*, outro*, demais, segunda]
  wait: [espere, correção, desculpe, pensando melhor, na verdade, aliás]
  maybe: [talvez, possivelmente, provavelmente, também, pode ser, quem sabe]
  would: [seria, teria sido]
  think: [acha, acham, achar, pensa, pensam, pensar, acreditam, acreditar, dizem, supor]
  hearsay: [muitos, muita gente, alguns, alguém, há quem, alunos, candidatos, erro, tentador,
            poderia*, comum]
  yet: [mas, porém]
  check: [certeza, será que]
  question: [pergunta, questão, próxima pergunta]
  terms: [vitamina*, hepatite, tipo, grupo, classe, grau, estágio, figura, imagem, linfócito*,
          sanguíneo]
  false_friends: [no]

fr:
  answer: [réponse*, reponse*]
  option: [option, options, proposition*, choix, lettre, affirmation]
  right: [correcte*, bonne, bonnes, bon, exacte, exactes, juste, vrai*, meilleur*, finale,
          plus probable, plus approprié*, plus adapté*]
  wrong: [incorrect*, faux, fausse*, mauvais*, erroné*, inexact*, exclu, exclue*, exclus, écart*,
          élimin*, improbable, peu probable, moins probable, exclure, piège, leurre, absurde,
          à rejeter, distracteur*]
  is: [est, sont, serait, soit, c'est]
  the: [le, la, les, l', un, une]
  choose: [je choisis, je choisirais, je dirais, je retiens]
  yes: [oui, vrai]
  no: [non, faux]
  not: [ne, n', pas, non, ni, jamais, aucun*, sauf, au lieu de, plutôt que, je doute, j'en doute,
        nous doutons, douteu*, éviterais, à éviter]
  or: [ou, ou bien, ou alors, et/ou, voire]
  and: [et]
  but: [mais, car, parce que, puisque, donc, ainsi, tandis que]
  so: [donc, ainsi]
  if: [s'il, si le, si la, si c', sinon, si elle, si on, si l']
  other: [autre*, deuxième]
  wait: [attendez, pardon, rectification, en fait, ou plutôt]
  maybe: [peut-être, éventuellement, probablement, possiblement, aussi]
  would: [serait, aurait été]
  think: [croit, croient, croire, pensent, penser, disent, supposer, affirment]
  hearsay: [beaucoup, certains, étudiants, erreur, tentant, tenté, pourrait, souvent, à tort]
  yet: [mais, cependant]
  check: [sûr, sûre, vraiment]
  question: [question, question suivante]
  terms: [vitamine*, hépatite*, groupe, stade, grippe, hémophilie, cellule*, onde*, protéine*,
          sanguin]

de:
  answer: [antwort, antworten, lösung]
  option: [option, optionen, antwortmöglichkeit*, antwortoption*, möglichkeit, aussage, buchstabe,
           wahl]
  right: [richtig*, korrekt*, zutreffend*, beste*, endgültige*, wahrscheinlichste*, stimmt,
          trifft zu, am ehesten]
  wrong: [falsch*, unrichtig*, inkorrekt*, unzutreffend*, ausgeschlossen, ausschließen,
          auszuschließen, scheidet, scheiden, entfällt, unwahrscheinlich*, ungeeignet*, unsinn*,
          quatsch, eine falle, abwegig*, distraktor*]
  is: [ist, sind, lautet, wäre]
  the: [der, die, das, ein, eine]
  choose: [ich wähle, ich nehme, nehmen, wählen, ich tippe auf, ich entscheide mich für]
  yes: [ja, wahr]
  no: [nein, falsch]
  not: [nicht, kein*, kaum, nie, niemals, weder, außer, statt, anstatt, bezweifle, bezweifeln,
        zweifle, zweifelhaft, fraglich, rate ab, abzuraten]
  or: [oder, bzw., beziehungsweise, und/oder]
  and: [und]
  but: [aber, sondern, weil, denn, daher, deshalb, somit, während]
  so: [daher, deshalb, somit]
  that: [dass, ob]
  if: [wenn, sofern, ob]
  other: [andere*, übrige*, zweit*]
  wait: [warte, moment, korrektur, entschuldigung, eigentlich]
  maybe: [vielleicht, eventuell, evtl., möglicherweise, auch]
  would: [wäre, würde]
  think: [denken, denkt, glauben, glaubt, meinen, meint, annehmen, vermuten, behaupten]
  hearsay: [viele, manche, einige, studenten, studierende, könnte, irrtum, fälschlich*, oft, häufig]
  yet: [aber, doch]
  check: [sicher, wirklich]
  question: [frage, nächste frage, aufgabe]
  terms: [typ, gruppe, blutgruppe, klasse, stadium, abbildung, bild, faktor, hämophilie, zelle*]

it:
  answer: [risposta, risposte, soluzione]
  option: [opzione, opzioni, alternativa, lettera, scelta, affermazione]
  right: [corrett*, giust*, esatt*, è vera, vero, migliore, finale, più probabile, più appropriat*]
  wrong: [sbagliat*, errata, errato, errate, errati, scorrett*, falso, falsa, esclu*, scart*,
          improbabile, poco probabile, meno probabile, trappola, trabocchetto, tranello, assurd*,
          distrattor*, sciocchezza]
  is: [è, e', sono, sarebbe, sia]
  the: [il, lo, la, le, l', un, una]
  choose: [scelgo, sceglierei, direi]
  yes: [sì, si, vero]
  no: [no, falso]
  not: [non, né, nessun*, tranne, eccetto, invece di, anziché, dubito, dubitiamo, difficilmente,
        eviterei]
  or: [o, oppure, o anche, e/o]
  and: [e, ed]
  but: [ma, però, bensì, perché, poiché, quindi, pertanto, dunque, mentre]
  so: [quindi, pertanto, dunque]
  if: [se ci, se fosse, se il, se la, qualora, se avesse, se è, se ha]
  other: [altra, altre, altro, altri, seconda]
  wait: [aspetta, correzione, anzi, in realtà]
  maybe: [forse, magari, probabilmente, eventualmente, anche]
  would: [sarebbe]
  think: [pensa, pensano, pensare, crede, credono, credere, dicono, ritengono]
  hearsay: [molti, alcuni, qualcuno, studenti, errore, potrebbe, spesso]
  yet: [ma, però]
  check: [sicuro, sicura, davvero]
  question: [domanda, prossima domanda, quesito]
  terms: [vitamina, epatite, gruppo, stadio, emofilia, cellul*, linfocit*, immagine, sanguigno]

ru:
  answer: [ответ, ответы, ответом]
  option: [вариант*, пункт, буква, утверждение]
  right: [правильн*, верн*, верен, лучш*, окончательн*, итогов*, наиболее, подходит]
  wrong: [неправильн*, неверн*, неверен, ошибочн*, ошибк*, ложн*, исключ*, маловероят*, отпадает,
          наименее, ловушк*, чушь, ерунда, абсурд*, бессмысл*, дистрактор*]
  is: [это, является, будет]
  choose: [выбираю, выберу, я бы выбрал*]
  yes: [да, верно]
  no: [нет, неверно]
  not: [не, нет, ни, нельзя, никак*, кроме, вместо, вряд ли, сомневаюсь, сомневаемся, сомнительн*,
        едва ли]
  or: [или, либо, и/или]
  and: [и]
  but: [но, однако, потому что, так как, поскольку, поэтому, следовательно]
  so: [поэтому, следовательно]
  that: [что]
  if: [если]
  other: [друг*, остальн*]
  wait: [подождите, исправление, поправка, на самом деле, вернее, точнее]
  maybe: [возможно, может быть, а может быть, а может, вероятно, пожалуй, также]
  would: [бы]
  think: [думают, думать, подумать, считают, считать, полагают, говорят, кажется, показаться]
  hearsay: [многие, некоторые, кто-то, студенты, часто, ошибочно, можно подумать, может показаться]
  yet: [но, однако]
  check: [уверен*, точно, так ли]
  question: [вопрос, следующий вопрос]
  terms: [витамин*, гепатит*, тип*, групп*, класс*, стади*, рисун*, грипп*, гемофили*, белок,
          крови]
  # В may be the third letter or stand for B, and Д the fifth or stand for D.
  letters: [А, Б, С, Г]

ar:
  prefixes: [و, ف, ال, وال, فال]
  answer: [إجابة, اجابة, جواب, إجابتي]
  option: [خيار, اختيار, خيارات, حرف]
  right: [صحيح*, أفضل, أنسب, أرجح, نهائي*, أكثر احتمال*]
  wrong: [خطأ, خاطئ*, خاطيء, مستبعد*, نستبعد, استبعاد, أستبعد, غلط, فخ, هراء, مضلل*, يستبعد, تستبعد]
  is: [هي, هو]
  choose: [أختار, اختار]
  yes: [نعم, أجل, صحيح]
  no: [لا, كلا, خطأ]
  not: [لا, ليس*, لم, لن, غير, باستثناء, ما عدا, بدلا من, أشك, اشك, نشك, مشكوك]
  or: [أو, او, أم]
  and: [و]
  but: [لكن*, بل, لأن*, لذلك, لذا, بالتالي, بينما, حيث]
  so: [لذلك, لذا, بالتالي]
  if: [إذا, اذا, لو]
  other: [أخرى, آخر, باقي]
  wait: [تصحيح, عذرا, انتظر, في الواقع]
  maybe: [ربما, قد تكون, قد يكون]
  would: [لكان*]
  think: [يعتقد*, يظن*, يقول*, يرى]
  hearsay: [بعض, كثير*, طلاب, قد]
  yet: [لكن*]
  check: [متأكد*, حقا]
  question: [سؤال]
  terms: [فيتامين, كبد, نوع, فصيلة, مجموعة, شكل, صورة, خلايا]
  letters: [أ, ب, ج, د, هـ]

he:
  prefixes: [ו, ש, ה, וה, שה]
  answer: [תשובה, תשובתי]
  option: [אפשרות, אופציה, סעיף, בחירה, אות]
  right: [נכונ*, נכון, ביותר, סופית, מתאימ*, מתאים, מומלץ, מומלצת]
  wrong: [שגוי*, מוטע*, טעות, נשלל*, לשלול, נפסל*, פחות, מלכודת, מסיח*, שטות, שטויות, מטעה]
  is: [היא, הוא, הינה, הינו, תהיה, יהיה]
  choose: [בוחר, בוחרת, אבחר]
  yes: [כן, נכון]
  no: [לא, לא נכון]
  not: [לא, אינ*, אין, מלבד, למעט, חוץ מ*, בספק, מסופק*, ספק אם, מפקפק*]
  or: [או]
  and: [ו, ו-]
  but: [אבל, אך, אלא, כי, לכן, מכיוון, משום, בעוד]
  so: [לכן]
  if: [אם, אילו]
  other: [אחר*, שאר]
  wait: [רגע, תיקון, סליחה, בעצם]
  maybe: [אולי, ייתכן, יתכן, גם]
  would: [הייתה, היתה]
  think: [חושבים, סבורים, מאמינים, לחשוב, יחשבו, טוענים]
  hearsay: [רבים, יש, סטודנטים, אפשר, בטעות]
  yet: [אבל, אך]
  check: [בטוח*, באמת]
  question: [שאלה]
  terms: [ויטמין, הפטיטיס, סוג, מסוג, קבוצה, תמונה, בתמונה, איור, תאי, גל, גלי]
  letters: [א, ב, ג, ד, ה]

hi:
  answer: [उत्तर, जवाब]
  option: [विकल्प]
  right: [सही, ठीक, सबसे, अंतिम, उपयुक्त]
  wrong: [गलत, ग़लत, असत्य, अनुपयुक्त, खारिज, ख़ारिज, बकवास, भ्रामक]
  is: [है, हैं, होगा]
  choose: [चुन*]
  yes: [हाँ, हां, जी हाँ, जी हां]
  no: [नहीं, नही, जी नहीं, ना]
  not: [नहीं, नही, न, मत, अलावा, छोड़कर, बजाय, मुझे संदेह, मुझे शक, संदिग्ध]
  or: [या, अथवा, या फिर]
  and: [और, तथा, एवं]
  but: [लेकिन, परंतु, किंतु, बल्कि, क्योंकि, इसलिए, अतः, जबकि]
  so: [इसलिए, अतः]
  that: [कि]
  if: [अगर, यदि]
  other: [अन्य, दूसर*, बाकी]
  wait: [रुकिए, सुधार]
  maybe: [शायद, संभवतः]
  would: [होता, होती]
  think: [सोचते हैं, मानते हैं, समझते हैं, लगता है]
  hearsay: [लोग*, छात्र*, अक्सर]
  yet: [लेकिन, परंतु]
  check: [सच में, पक्का]
  question: [प्रश्न, सवाल]
  terms: [विटामिन, हेपेटाइटिस, टाइप, प्रकार, समूह, चित्र, कोशिका*]
  letters: [ए, बी, सी, डी, ई]

# These tables are shorter. Above all, they keep an option that is turned down from being read.

bn:
  answer: [উত্তর*]
  right: [সঠিক]
  wrong: [ভুল]
  is: [হল, হলো, হচ্ছে]
  yes: [হ্যাঁ]
  no: [না]
  not: [না, নয়, নেই]
  or: [বা, অথবা]
  question: [প্রশ্ন]
  terms: [ভিটামিন, হেপাটাইটিস]

cs:
  answer: [odpověď, odpoveď]
  right: [správn*]
  wrong: [nesprávn*, špatn*, chybn*]
  is: [je]
  yes: [ano, áno]
  no: [ne]
  not: [ne, není, nejsou, nikoli*, nie]
  or: [nebo, alebo]
  question: [otázka]
  terms: [vitamín*]

da:
  answer: [svar, svaret]
  right: [rigtig*, riktig*]
  wrong: [forkert*, feil]
  is: [er]
  no: [nej, nei]
  not: [ikke, ikkje]
  or: [eller]
  question: [spørgsmål, spørsmål]

el:
  answer: [απάντηση]
  right: [σωστ*]
  wrong: [λάθος, λανθασμέν*, εσφαλμέν*]
  is: [είναι]
  the: [η, το]
  yes: [ναι]
  no: [όχι]
  not: [δεν, όχι, μη, ούτε]
  or: [ή]
  question: [ερώτηση]
  terms: [βιταμίν*, ηπατίτιδ*]

fa:
  answer: [پاسخ, جواب]
  option: [گزینه]
  right: [صحیح, درست]
  wrong: [نادرست, اشتباه, غلط]
  is: [است]
  yes: [بله, آری]
  no: [خیر, نه]
  not: [نیست*, نه, نمی*]
  or: [یا]
  terms: [ویتامین, هپاتیت]

fi:
  answer: [vastaus]
  right: [oikea, oikein]
  wrong: [väär*, virheelli*]
  yes: [kyllä]
  no: [ei]
  not: [ei, eikä]
  or: [tai]
  question: [kysymys]

hu:
  answer: [válasz]
  right: [helyes]
  wrong: [helytelen, hibás, rossz, téves]
  yes: [igen]
  no: [nem]
  not: [nem, sem, nincs]
  or: [vagy]
  that: [hogy]
  question: [kérdés]

id:
  answer: [jawaban*, jawapan*]
  option: [pilihan, opsi]
  right: [benar, tepat, betul]
  wrong: [salah, keliru]
  is: [adalah, ialah]
  yes: [ya, iya]
  no: [tidak, bukan]
  not: [tidak, bukan*, kecuali]
  or: [atau]
  but: [karena, tetapi]
  question: [pertanyaan, soal]

nl:
  answer: [antwoord]
  option: [optie]
  right: [juist*, goede]
  wrong: [fout*, onjuist*, verkeerd*]
  is: [is]
  the: [het]
  no: [nee]
  not: [niet, geen, nooit, behalve]
  but: [maar, omdat]
  question: [vraag]

pl:
  answer: [odpowiedź, odpowiedzią]
  right: [poprawn*, prawidłow*]
  wrong: [błędn*, niepoprawn*, nieprawidłow*, fałszyw*, zła, wyklucz*]
  is: [jest]
  yes: [tak]
  no: [nie]
  not: [nie, oprócz]
  or: [lub, albo]
  but: [ale, ponieważ]
  that: [że]
  question: [pytanie]
  terms: [witamin*, typu]

ro:
  answer: [răspuns*]
  right: [corect*]
  wrong: [greșit*, greşit*, incorect*]
  is: [este]
  yes: [da]
  no: [nu]
  not: [nu, nici]
  or: [sau]
  question: [întrebare*]

sv:
  answer: [svar, svaret]
  right: [rätt, rätta]
  wrong: [fel, felaktig*]
  is: [är]
  no: [nej]
  not: [inte, ej]
  or: [eller]
  question: [fråga]

sw:
  answer: [jibu]
  right: [sahihi]
  wrong: [kosa, makosa]
  yes: [ndiyo, ndio]
  no: [hapana]
  not: [sio, siyo, si sahihi, si jibu, jibu si, sahihi si]
  question: [swali]
  false_friends: [ni]
  is: [ni]

ta:
  answer: [பதில், விடை]
  right: [சரியான*, சரி]
  wrong: [தவற*]
  is: [ஆகும்]
  yes: [ஆம்]
  no: [இல்லை]
  not: [இல்லை, அல்ல]
  or: [அல்லது]

th:
  answer: [คำตอบ, ตอบ]
  option: [ข้อ, ตัวเลือก]
  right: [ถูกต้อง, ที่ถูกต้อง]
  wrong: [ผิด]
  is: [คือ, ครับ, ค่ะ]
  yes: [ใช่]
  no: [ไม่, ไม่ใช่]
  not: [ไม่]
  or: [หรือ]
  but: [เพราะ, แต่]
  question: [คำถาม]
  terms: [วิตามิน]

tl:
  answer: [sagot]
  right: [tama, tamang]
  wrong: [mali, maling]
  is: [ay]
  yes: [oo, opo]
  no: [hindi]
  not: [hindi]

tr:
  answer: [cevap, cevab*, yanıt*]
  option: [seçene*, şık*]
  right: [doğru*]
  wrong: [yanlış*, hatalı*]
  yes: [evet]
  no: [hayır]
  not: [değil*, olamaz, hariç]
  or: [veya, ya da]
  but: [çünkü, fakat]
  question: [soru]

uk:
  answer: [відповідь]
  option: [варіант*]
  right: [правильн*, вірн*]
  wrong: [неправильн*, невірн*, хибн*, помилков*]
  yes: [так]
  no: [ні]
  not: [не, ні]
  or: [або, чи]
  that: [що]
  question: [питання, запитання]
  terms: [вітамін*]

ur:
  answer: [جواب]
  right: [صحیح, درست]
  wrong: [غلط]
  is: [ہے]
  yes: [ہاں, جی ہاں]
  no: [نہیں]
  not: [نہیں, نہ]

vi:
  answer: [đáp án, câu trả lời]
  option: [phương án, lựa chọn]
  right: [đúng, chính xác]
  wrong: [sai, loại trừ]
  is: [là]
  yes: [có, vâng, đúng]
  no: [không]
  not: [không, chưa, chẳng]
  or: [hoặc]
  but: [vì, nhưng]
  question: [câu hỏi]
  terms: [viêm gan, gan]
