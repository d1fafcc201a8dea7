# The words by which an open answer is compared with its gold. A word that is not here equals only
# itself and its plural. The lists were written by a model.
#
# Every list but `synonyms` holds terms: single words, or keys of `synonyms`.

# Each term, and the phrases that always mean the same. A phrase is also listed to keep it whole:
# 大肠 is not "larger", and "small bowel" is not small. A + joins two terms.
synonyms:
  # Sides and directions
  left: [l, lt, left side, left sided, left hand side, 左, 左侧, 左边, 左方, 左面]
  right: [r, rt, right side, right sided, right hand side, 右, 右侧, 右边, 右方, 右面]
  bilateral: [bilaterally, both, both sides, 双, 双侧, 两侧, 两边]
  upper: [superior, superiorly, top, 上, 上方, 上部, 上侧, 顶部]
  middle: [mid, center, centre, central, centrally, 中, 中间, 中央, 中部, 中心]
  lower: [inferior, inferiorly, bottom, 下, 下方, 下部, 下侧, 底部]
  anterior: [anteriorly, 前]
  posterior: [posteriorly, 后]
  medial: [medially, 内侧]
  lateral: [laterally, 外侧]
  below: [under, underneath, beneath]
  # Comparisons
  larger: [largest, bigger, biggest, 大, 更大, 较大, 最大]
  smaller: [smallest, 小, 更小, 较小, 最小]
  increased: [increase, increasing, elevated, raised, 增加, 升高, 增高]
  decreased: [decrease, decreasing, reduced, 减少, 降低]
  normal: [healthy, 正常, 健康]
  abnormal: [abnormality, 异常, 不正常]
  hyperdense: [hyperattenuating, high density, 高密度]
  hypodense: [hypoattenuating, low density, 低密度]
  than: [compared to, compared with, in comparison to, in comparison with, 比, 相比]
  # Images
  ct: [computed tomography, computerized tomography, computerised tomography, cat scan, 计算机断层扫描]
  mri: [mr, magnetic resonance, magnetic resonance imaging, 核磁, 核磁共振, 磁共振]
  xray: [x ray, xr, radiograph, radiography, plain film, x光, x射线, x线, x光片, x线片]
  chest + xray: [cxr, 胸片]
  ultrasound: [ultrasonography, sonography, sonogram, 超声, 超声波, b超]
  pet: [positron emission tomography]
  mammogram: [mammography]
  angiogram: [angiography]
  t1: [t1 weighted, t1w, t1wi, t1加权]
  t2: [t2 weighted, t2w, t2wi, t2加权]
  t2star: [t2 star, t2 star weighted, t2 star w, t2 star wi]
  flair: [fluid attenuated inversion recovery]
  dwi: [diffusion weighted, diffusion weighted imaging]
  axial: [transverse, transaxial, 横断面, 横断位, 横截面, 轴位, 轴向]
  coronal: [frontal plane, 冠状面, 冠状位]
  sagittal: [矢状面, 矢状位]
  pa: [posteroanterior, postero anterior, posterior anterior]
  ap: [anteroposterior, antero posterior, anterior posterior]
  # Regions and organs
  head: [头, 头部, 头颅]
  neck: [颈部, 脖子]
  chest: [thorax, thoracic, chest cavity, thoracic cavity, 胸, 胸部, 胸腔]
  abdomen: [abdominal, abdominal cavity, 腹, 腹部, 腹腔]
  pelvis: [pelvic, pelvic cavity, 盆腔, 骨盆, 盆部]
  brain: [cerebral, 脑, 脑部, 大脑, 颅脑]
  cerebellum: [cerebellar, 小脑]
  brainstem: [brain stem, 脑干]
  spinal cord: [脊髓]
  heart: [cardiac, 心脏]
  lung: [pulmonary, 肺, 肺部, 肺脏]
  trachea: [tracheal, 气管]
  esophagus: [esophageal, 食管, 食道]
  stomach: [gastric, 胃, 胃部]
  duodenum: [duodenal, 十二指肠]
  small bowel: [small intestine, 小肠]
  large bowel: [large intestine, 大肠]
  colon: [colonic, 结肠]
  rectum: [rectal, 直肠]
  liver: [hepatic, 肝, 肝脏, 肝部]
  gallbladder: [gall bladder, 胆囊]
  pancreas: [pancreatic, 胰腺]
  spleen: [splenic, 脾, 脾脏]
  kidney: [renal, 肾, 肾脏]
  bladder: [urinary bladder, 膀胱]
  uterus: [uterine, 子宫]
  aorta: [aortic, 主动脉]
  mediastinum: [mediastinal, 纵隔]
  hilum: [hilar]
  lobe: [叶]
  right + upper + lobe: [rul]
  right + middle + lobe: [rml]
  right + lower + lobe: [rll]
  left + upper + lobe: [lul]
  left + lower + lobe: [lll]
  right + upper + quadrant: [ruq]
  right + lower + quadrant: [rlq]
  left + upper + quadrant: [luq]
  left + lower + quadrant: [llq]
  gastrointestinal: [gi]
  atelectasis: [肺不张]
  male: [man, 男, 男性]
  female: [woman, 女, 女性]
  white: [白, 白色]
  black: [黑, 黑色]
  gray: [grey, 灰, 灰色]
  tooth: [teeth]
  foot: [feet]
  "0": [none]
  "1": [single, 一张, 一幅, 一种, 1 个]
  # Grammar
  not: ["no", never, without, neither, nor, isnt, arent, wasnt, doesnt, dont, cannot, cant,
        不, 不是, 没, 没有, 无, 未, 并非]
  non: [非]
  and: [as well as, along with, together with, plus, 和, 与, 及, 以及, 还有]
  or: [and / or, vs, versus, 或, 或者, 还是]
  is: [are, was, were, be, been, being, comes to, 是, 为]
  in: [在, 于, 位于, 处于, 属于]
  of: [的]
  it: [its, they, their, them, 它, 它们]
  this: [these, thats, heres, 这, 该, 此, 这个, 这张, 这幅, 这些]
  image: [picture, photo, photograph, imaging, 图, 图片, 图像, 影像, 照片, 成像, 图中, 图片中, 图像中, 影像中]
  shows: [show, shown, showed, depict, depicted, display, displayed, demonstrate, demonstrated,
          reveal, represent, contain, include, 显示, 展示, 可见, 包含, 包括, 有, 存在, 可以看到]
  side: [侧, 一侧]
  organ: [器官]
  area: [区域, 部位, 部分, 位置]
  scan: [扫描, 检查]
  used: [use, using, 使用, 采用, 通过]
  taken: [obtain, obtained, acquired, captured, performed, 拍摄, 获得, 获取]
  answer: [right answer, correct answer, final answer, 答案]
  likely: [most likely, probably, i think, i believe, i would say, id say, would be, consistent with,
           most consistent with, compatible with, point to, points to, i would diagnose,
           suggestive of, indicative of, characteristic of, typical of, 应该]
  appear: [look like, looks like, seem like, seems like]
  so: [sure, certainly, of course, okay, ok, in my opinion, in my view, in summary, in conclusion,
       in short, of 2, looking at, after reviewing, on review, upon review,
       upon examination, in question, in nature, does so, 因此, 所以]
  preferred: [of choice]
  correct: [that is right, thats right, you are right, youre right, all right]
  former: [used to be]
  produce: [produces, produced, producing, make, makes, made]
  courtesy: [hope this helps, hope that helps, let me know, feel free, consult, consulting,
             healthcare professional, medical professional, medical advice, 咨询]
  total: [in all, all told, altogether, overall, 共, 一共, 总共]
  visible: [can be seen, can see, i see, i can see, we see, we can see, you can see, i count]
  which: [即, 也就是]
  because: [since, due to, as indicated, as evidenced, 因为, 由于]
  specifically: [more specifically, particularly, in particular, 具体]
  instead of: [rather than, as opposed to, 而不是, 而非]
  also called: [also known as, also referred to as, commonly known as, 也称, 又称]
  may be: [might, could, may have, may represent, may indicate, can also, maybe, perhaps, possibly,
           可能, 也许]
  however: [but, although, though, 但, 但是, 不过, 然而]
  actually: [in fact, in reality, in truth, really, turns out, turned out, proves to be,
             proved to be, 其实, 实际上]
  also: [additionally, in addition, as well, too, another, besides, furthermore, 另外, 此外, 还, 也]
  ruled out: [rule out, excluded, unlikely, less likely, 排除]

# Words that a plain sentence puts around an answer.
function_words: [is, it, this, that, there, here, of, in, "on", at, to, from, by, with, within, as,
  for, has, have, shows, showing, seen, visible, present, noted, observed, identified, found,
  located, situated, lies, appear, seem, look, belong, used, taken, based, according, given,
  provided, answer, explanation, likely, clearly, approximately, about, total, so, therefore, thus,
  called, known as, measure, measuring, 根据, 了, 呈]

# More of them, which count where the gold has them.
framing: [will, should, must, do, does, you, definitely, obviously, exactly, precisely, only, just,
  roughly, much, very, markedly, significantly, primarily, mainly, indicate, indicated, suggest,
  suggested, involve, involved, involving, affect, affected, affecting, responsible, recommended,
  preferred, appropriate, best, correct, give, administer, administered, suffering, suffer, sign,
  evidence, presence, case, example, following, number, size, diameter, across, equal, highlighted,
  pictured, confined, evident, apparent, visualized, visualised]

# Nouns that stand for whatever is asked about, where one of the linking words follows them.
subjects: [lesion, mass, tumor, nodule, opacity, abnormal, pathology, disease, condition, disorder,
  problem, injury, fracture, damage, process, pattern, appearance, feature, presentation, symptom,
  rhythm, result, value, level, count, amount, dose, dosage, measurement, length, score, treatment,
  therapy, management, drug, medication, medicine, agent, antidote, test, study, examination, exam,
  biopsy, slide, section, method, procedure, organism, pathogen, tissue, cell, bone, vessel, nerve,
  muscle, hormone, enzyme, site, name, term, thing, culprit, main, primary, key, clinical, underlying]
linking: [is, in, "on", lies, appear, seem, shows, visible, involve, affect, indicate, suggest,
  measure, equal]

# Nouns that name the kind of thing asked for, as in "coronal plane". They go without saying after
# the word that matters.
generic_nouns: [image, scan, scanning, film, view, projection, plane, slice, sequence, weighting,
  modality, technique, side, area, region, field, part, location, position, organ, structure, system,
  type, kind, color, degree, patient, person, human, medical, gross, specimen, diagnosis, finding]

# The terms of one line exclude each other.
positions:
  - [left, right, bilateral]
  - [upper, middle, lower]
  - [anterior, posterior]
  - [medial, lateral]
  - [proximal, distal]
opposites:
  - [larger, smaller]
  - [large, small]
  - [higher, lower]
  - [high, low]
  - [more, less]
  - [longer, shorter]
  - [brighter, darker]
  - [above, below]
  - [before, after]
  - [inside, outside]
  - [increased, decreased]
  - ["<", ">"]
  - [positive, negative]
  - [normal, abnormal]
  - [benign, malignant]
  - [acute, chronic]
  - [hyperdense, isodense, hypodense]
  - [hyperintense, isointense, hypointense]
  - [male, female]
  - [supine, prone]
  - [white, gray, black]

# Answers of one kind. To name another of the same kind is to give another answer.
kinds:
  modality: [ct, mri, xray, ultrasound, pet, mammogram, angiogram]
  sequence: [t1, t2, t2star, flair, dwi]
  plane: [axial, coronal, sagittal]
  projection: [pa, ap]
  region: [head, neck, chest, abdomen, pelvis]
  organ: [brain, spinal cord, heart, lung, trachea, esophagus, stomach, small bowel, colon, rectum,
          liver, gallbladder, pancreas, spleen, kidney, bladder, uterus]

# Words whose two sides cannot change places.
relations: [than, to, from, into, over, above, below, behind, before, after, then, with, by, per,
  not, non, "/", "<", ">", "≤", "≥", "→", causes, causing, 到, 至, 向]

# Words with which an explanation of the answer begins: anywhere, and after a comma only.
explanations: [which, because, specifically, indicating, suggesting, meaning, also called]
explanations_after_comma: [it, this, as, where, showing, located, characterized, given, based, shows]

# Words with which a reply doubts its answer, corrects it or adds to it.
second_thoughts: [however, also, may be, ruled out, actually, wait, sorry, correction, instead,
  instead of, alternatively, alternative, otherwise, either, unless, if, possible, possibility,
  differential, unsure, uncertain, unclear, unable, guess, doubt, wrong, incorrect, "false", absent,
  mistake, except, followed, least, "?", "<", ">", "≤", "≥"]

# Words that set a thing aside, unless the question or the gold has them.
dismissals: [normal, unremarkable, intact, clear, spared, preserved, fine, negative, resolved, avoid,
  avoided, contraindicated, ineffective, unaffected, unrelated, missing, lacking, removed, other,
  opposite, contralateral, next, nearby, adjacent, previous, former, rare, rarely, last, worst, mimic,
  distractor, decoy, trap, exception, nothing, nobody, each, per, twice,
  more, less, 2nd, 3rd, second, stop, stopped, discontinue, discontinued, withhold, withheld,
  withdrawn, ceased, replaced, unsafe, harmful, useless, unnecessary, inappropriate, unsuitable,
  outdated, obsolete, refuted, disproved, misdiagnosis, 停用, 禁用]

# In a question, these ask for what is not there, not diseased or not to be used.
asks_for_absence: [not, missing, absent, lacking, removed, resected, normal, unremarkable, intact,
  spared, preserved, unaffected, uninvolved, contraindicated, avoid, avoided, stopped, discontinued,
  withheld, ineffective, inappropriate, ruled out, except, least, 缺失, 切除, 禁用]
# An answer to such a question says the opposite with one of these.
affirming: [shows, showing, seen, visible, present, noted, observed, identified, found, has, have,
  presence, evidence, sign, evident, apparent, visualized, visualised, pictured, involve, involved,
  involving, affect, affected, affecting, confined, indicated, recommended, preferred, appropriate,
  best, give, given, administer, administered, used, taken, treatment, therapy, lesion, mass, tumor,
  nodule, opacity, abnormal, pathology, disease, disorder, problem, injury, fracture, damage]

# Before the same word, the two of a pair say different things: "to the heart", "from the heart".
prepositions: [[to, from], [to, by], [to, in], [to, for], [from, by], [from, in], [for, in],
  [for, within], [for, at]]

# In a question, these ask for a list in its order.
asks_for_order: [order, ordered, rank, arrange, respectively, step, 顺序, 依次, 分别, 排序]
