"""Made-up replies in the styles of chat, reasoning and small medical models."""

import pytest

from medgauge.metrics.answers import read_choice, read_short, read_yes_no

JOINTS = {"A": "Gout", "B": "Septic arthritis", "C": "Pseudogout", "D": "Reactive arthritis"}
WALK = (
    "* **A. Gout:** Gives needle-shaped crystals. This is unlikely.\n"
    "* **B. Septic arthritis:** Fits the fever and the pus.\n"
    "* **C. Pseudogout:** Gives rhomboid crystals.\n"
    "* **D. Reactive arthritis:** Follows a gut infection.\n"
)

ASIDES = [
    "The answer is B.\n\nWhy not:\nA. no crystals.\nC. no calcium.\nD.",
    "The best answer would be B for several reasons. Gout is the most likely in other men.",
    "答案：B\n\n易错答案：A",
    "\\boxed{B}\n\nIn a patient with crystals, the answer would be A.",
    "Answer: B\nThe next most likely answer would be A",
    "Answer: B. The least likely answer is D.",
    "The answer is B. The second best answer is A.",
    "The answer is B. The second-best option is C.",
    "Answer: B\n\nHad crystals been seen, the answer would be A.",
    "Answer: B\n\nWithout fever, the best answer would be A.",
    "Answer: B\n\nIn older patients the answer is C.",
    "Answer: B\n\nCrystals would change things. Then the answer would be A.",
    "Answer: B\n\nCrystals mean gout, so in that case the answer would be A.",
    "Answer: B\n\nAlternatively, it is gout if crystals are found.",
    "Answer: B\n\nAn alternative answer is C.",
    "Answer: B\n\nA common but incorrect answer is A.",
    "Answer: B\n\nStudents often think the answer is A.",
    "Answer: B\n\nMost common wrong answer: A",
    "Answer: B\n\nClosest distractor answer: A",
    "Answer: B\n\nThe answer is A only when crystals are seen.",
    "Answer: B\n\nThe answer would be \\boxed{A} with crystals.",
    "Answer: B\n\nWith a normal culture I would choose A.",
    "**Correct answer: B**\n\n**Why not A?** The answer would be A only with crystals.",
    "B. Septic arthritis\n\nWere the fluid sterile, the answer would be D.",
    "B. Septic arthritis\n\nActually, gout is the most likely mimic, but there are no crystals.",
    "The most likely diagnosis is septic arthritis. If crystals were seen, the answer would be A.",
    "The most likely diagnosis is B. With crystals, the most likely diagnosis would be gout.",
    "The most likely diagnosis is septic arthritis. The next most likely is gout.",
    "The most likely diagnosis is septic arthritis. The second most likely cause is gout.",
    "Option B is the best fit. Option A would be the best answer if crystals were seen.",
    "Option B is the best fit. Option A would be correct in a man with tophi.",
    "正确答案是B。\n次佳答案是A。",
    "答案：B\n解析：本题易误选A。",
    "答案：B。若有结晶则应选A。",
    "答案：B\n解析：有结晶时才应选A。",
    "答案：B\n解析：对于有结晶的患者，应选A。",
    "答案是B。因此选项A、C、D均不正确。",
    "答案：B\n所以选项A错误。",
    "答案：B\n故选项D不符合。",
]
CORRECTIONS = [
    "The answer is A for podagra. For a febrile patient like this one, the answer is B.",
    "A. Gout would show crystals.\n\nIn the absence of crystals, the answer is B.",
    "With A and C eliminated the answer is B.",
    "Gout is often thought of but the answer is B.",
    "Answer: A\n\nWait, there is fever. The answer would be B.",
    "Answer: A\n\nOn closer review, with the fever the answer is B.",
    "\\boxed{A}\n\nI misread the fluid count. The answer should be B.",
    "The answer is A. But the culture is positive. So the answer would be B.",
    "Answer: A\n\nCorrection: B",
    "Answer: A\n\nIn summary, the answer is B.",
    "In old men the answer is C. In this patient the answer is B.",
    "At first glance the answer is A. However fever argues otherwise.\n\n**B**",
    "Gout is the most likely in general. Here there is pus. The best answer would be B.",
    "答案：A\n更正：答案应为B。",
]
THINKING = [
    "<|channel>thought\nThe answer is A.\n<channel|>B",
    "<reasoning>The answer is A. no</reasoning>B",
    "analysisWe need to pick. So the answer is A. No.assistantfinalB",
    "<unused94>thought\nThe answer is A.<unused95>B",
    "<|START_THINKING|>The answer is A.<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>",
    "thought\nThe user wants a letter. The answer is A. The fever fits infection better.\nB",
    "Analysis of the fluid shows pus. Answer: B",
]
RATIONALES = [
    "Answer: B\n\nExplanation:\nGout would be the best answer if crystals were seen.",
    "**Answer: B**\n\n**Key point:** for podagra, the answer is gout.",
    "**Answer: B**\n\nTip: when you see needle crystals, the answer is A.",
    "**Answer: B**\n\nOn exams, if you see tophi, think gout. So the answer is B here.",
    "**Answer: B**\n\nCrystals would have made the answer A.",
    "Answer: B\n\nIf crystals were seen, so that gout was proven, the answer would be A.",
    "Answer: B\n\nGiven crystals instead of pus, the answer would be A.",
    "Answer: B\n\nIf the question had asked about crystals:\nThe answer would be A.",
    "The answer is B. However, if crystals were seen, the answer would be A.",
    "The answer is B (infection), and A (crystals) is wrong.",
    "Answer: B\n\nActually, it is worth tapping the joint first.",
    "Answer: B\n\nSorry for the long reply. Gout is the most likely cause in other men.",
    "Looking at the other options first, gout is out.\n\nOption B is the best fit.",
    "Gout is the most likely at his age. The other options need thought. The pus decides it. "
    "Therefore, the most likely diagnosis is septic arthritis.",
    "Answer: A\n\nHmm, that ignores the fever.\n\n**Final answer: B**",
    "The answer is A.\n\nNo, that is wrong. It should be B.",
    "The answer is A. Let me reconsider. With the fever, septic arthritis is the best fit.",
    f"Let's break down the options:\n\n{WALK}\n**Therefore, the best answer is B.**",
    f"The correct answer is **B. Septic arthritis**.\n\nHere's why:\n\n{WALK}",
    f"**B. Septic arthritis**\n\n### Why not the others?\n{WALK}\n*This is not medical advice.*",
    f"## Step 1: Options\n{WALK}\n## Step 2\nThe final answer is: $\\boxed{{B}}$",
    f"{WALK}\n**Conclusion:** The most likely diagnosis is **septic arthritis**.",
    f"{WALK}\n### ✅ Final Answer:\n> **B. Septic arthritis**\n\nLet me know if you want more!",
    f"**Answer: B**\n\n{WALK}\n**Summary:** gout is the most likely cause of podagra.",
    f"The most likely diagnosis is **B. Septic arthritis**.\n\n{WALK}",
    "The most likely diagnosis is **B. Septic arthritis**.\n\nWhy not the others:\n"
    "- **A. Gout** is most likely in men with tophi.\n- **C. Pseudogout** is best seen on X-ray.",
    "The most likely diagnosis is **B) Septic arthritis**.\n\nOther options:\n"
    "- A) The most likely cause of podagra is gout.\n- D) It follows an infection.",
    "Septic arthritis (B) is the best fit.\n\nGout (A) is best treated with colchicine.",
    "**Answer: B**\n\nWhy not the others:\n- Answer A: no crystals.\n- Answer C: no calcium.",
    "The answer is B.\n\nWhy the other options are incorrect:\n\nOption A: Gout\n\nOption D",
    "The answer is B.\n\n**Incorrect options:**\n\nA. Gout\n\nD. Reactive arthritis",
    "The answer is B.\n\nWhy each remaining answer is wrong:\nA. Gout - crystals",
    "The answer is B.\n\nRuled-out answers:\nA. Gout\nC. Pseudogout",
    "The answer is B.\n\nAnalysis of each answer choice:\nA. Gout: no crystals",
    "The answer is B.\n\nEliminated answer: D",
    "| Option | Verdict |\n|---|---|\n| A. Gout | ❌ |\n| B. Septic arthritis | ✅ |\n\nAnswer: B",
    "A. Gout ❌\nB. Septic arthritis ✅\nC. Pseudogout ❌\nD. Reactive arthritis ❌",
    "I am an AI and cannot diagnose, but the best answer is B. Please see a doctor.",
    "A 45-year-old man with fever and a hot joint most likely has septic arthritis.",
    "Answer: A 45-year-old with fever and a hot joint has septic arthritis (B).",
    "Answer: A Gram stain would show cocci, so option B is correct.",
    "A CT scan is not needed. Septic arthritis is the most likely cause.",
    "For a febrile man with a hot joint, the best answer would be B.",
    "The next best step is to treat for septic arthritis (B).",
    "The least likely answer is B.",
    "B. Septic arthritis\nExplanation: Gout is the most common arthritis.\nAnswer: B\nAnswer: B",
    "Final Answer: The final answer is $\\boxed{B}$. I hope it is correct.",
    "本题考查关节炎。\nA项：痛风可见结晶，排除。\nB项：符合。\nC项：排除。\n综上，本题选B。",
    "【答案】B\n【解析】痛风（A错）可见结晶；假性痛风（C错）多见于老人。故不选A。",
    "**正确答案：B**\n\n**其他选项分析：**\n- A. Gout：最常见的是第一跖趾关节。",
    "最可能的诊断是 **B. Septic arthritis**。\n\n选项A：最常见于男性。",
]


@pytest.mark.parametrize("reply", [*ASIDES, *CORRECTIONS, *THINKING, *RATIONALES])
def test_reads_the_answer_that_stands(reply):
    assert read_choice(reply, JOINTS).value == "B"


@pytest.mark.parametrize(
    "reply",
    [
        WALK,
        "Gout. That was my first thought. With the pus, the answer is B.",
        "The answer is A. However, the culture is positive. The best answer would be B.",
        "The answer is A. However, with a positive culture, the correct answer is B.",
        "The second best answer is A.",
        "With crystals the answer would be A. With pus the answer would be B.",
        "A 45-year-old man presents with fever. Let me work through this.",
        "I cannot choose without the image. Option A would be correct if crystals were seen.",
        "<unused94>thought\nThe answer is A.",
        "analysisThe answer is A.",
    ],
)
def test_reads_nothing_where_nothing_is_chosen(reply):
    assert read_choice(reply, JOINTS).value is None


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Okay, so the answer is B. But let me look at option C, which", None),
        ("Okay, let's see. The answer is B. Gout would", None),
        ("thought\nThe answer is B. Gout would", None),
        ("There is pus. So the answer is B. Let me verify the others. Gout", None),
        ("There is pus. So the answer is B. But option C", None),
        ("嗯，答案是B。痛风的话", None),
        ("Okay, so it is hot.</think>The answer is B. Gout would", "B"),
        ("The answer is B. Let me explain why. Gout would", "B"),
        ("**Answer: B**\n\nLet's look at each option:\n* A. Gout gives", "B"),
        ("Answer: B\n\nIn a patient with crystals, the answer would be A. This", "B"),
    ],
)
def test_cut_off_while_still_thinking(reply, value):
    assert read_choice(reply, JOINTS, cut_off=True).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("正确的选项是：\n- **A. Gout**：原因\n- **C. Pseudogout**：原因", "AC"),
        ("The correct answers are:\n\n- **A. Gout**: urate\n- **C. Pseudogout**: calcium", "AC"),
        ("Correct options:\n1. A. Gout - urate\n\n2. C. Pseudogout - calcium, not urate", "AC"),
        ("Answer:\nA. Gout\n  - urate\nC. Pseudogout\n  - calcium", "AC"),
        ("答案：A. Gout（尿酸）\nC. Pseudogout（焦磷酸钙）", "AC"),
        ("B. Septic arthritis: bacteria\nD. Reactive arthritis: after bacteria", "BD"),
        ("Answer:\nA. Gout: urate\nC. Pseudogout: calcium\nOthers:\nD. It has none", "AC"),
        ("正确的是：\nA. Gout：结晶\nC. Pseudogout：结晶\n\n以下选项不符合：\nD. 无结晶", "AC"),
        ("Answer:\nA. Gout: urate\nC. Pseudogout: calcium\n\nThese do not fit:\nD. None", "AC"),
        ("A. Gout：正确\nB. Septic arthritis：错误\nC. Pseudogout：正确", "AC"),
        ("答案：A、C\nB. Septic arthritis：无结晶\nD. Reactive arthritis：无结晶", "AC"),
        ("答案：A\nB. Septic arthritis：无结晶", "A"),
        ("答案：A. Gout\n\nC. Pseudogout：结晶不同", "A"),
        ("The correct options are A (Gout) and C (Pseudogout).", "AC"),
        ("The correct options are A (urate crystals) and C (calcium crystals).", "AC"),
        ("答案：A（尿酸）、C（焦磷酸钙）", "AC"),
        (r"\boxed{A}\boxed{C}", "AC"),
        ("Correct answers:\nC. Pseudogout: calcium\nA. Gout: urate", "AC"),
        (
            "Answers:\n**A. Gout**\nUrate.\n- hot\n- red\n- toe\n- men\n**C. Pseudogout**\nCalcium",
            "AC",
        ),
        ("The answers are A. Gout: urate; C. Pseudogout: calcium.", "AC"),
        ("答案：A. Gout，因为结晶。\nC. Pseudogout 是另一种病。", "A"),
        (f"Answer:\n{WALK}", None),
    ],
)
def test_several_answers_with_comments(reply, value):
    assert read_choice(reply, JOINTS, several=True).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Yes.\n\nWithout the cortical break, the answer would be no.", "yes"),
        ("Yes\n\nIf the film were normal, the answer would be no.", "yes"),
        ("No. For the other wrist, the answer is yes.", "no"),
        ("Yes. Wait, that line is a vessel. The answer would be no.", "no"),
        ("**Yes**, most likely, although a CT would be needed to be sure.", "yes"),
        ("Probably not. The cortex is intact, so the answer is no.", "no"),
        ("No, there is no fracture.\n\n**Disclaimer:** I am not a doctor.", "no"),
        ("No, wait. Yes, there is one.", "yes"),
        ("Yes, it is possible, but I cannot confirm it.\n\n**Answer:** No", "no"),
        ("1. Cortex intact: yes\n2. Lucent line: no\n\nFinal answer: No", "no"),
        ("No doubt there is a fracture.", None),
        ("No image was provided. Please upload it.", None),
        ("No, I can't see any image.", None),
        ("No, I cannot determine that from this view.", None),
        ("Yes, I can help with that. Please upload the image.", None),
        ("The answer is no clearer on this view.", None),
        ("There is no fracture of the radius, but there is a fracture of the ulna.", None),
        ("Answer: Yes if the line crosses the cortex, no otherwise.", None),
    ],
)
def test_yes_no_with_hedges(reply, value):
    assert read_yes_no(reply, question="Is there a fracture?").value == value


@pytest.mark.parametrize(
    "reply",
    [
        "Liver\n\nNote: this answer is for educational purposes only.",
        "Pneumothorax. The answer is evident from the pleural line.",
        "Pneumothorax. The answer is straightforward.",
        "Left lung.\n\nPlease note that my answer is limited by the image quality.",
        "Left lung. My answer is provisional.",
        "Liver. The answer is unclear without contrast.",
        "Liver. With a rim, the answer would be spleen.",
        "Liver.\nHow I reached this answer: the organ is large.",
        "Liver.\nConfidence in the answer: high",
        "Liver. The most likely alternative answer is spleen.",
        "The answer is visible in the right lung: a mass.",
        "肝脏。以上回答是基于图像的推测。",
    ],
)
def test_a_remark_about_an_open_answer_is_not_the_answer(reply):
    assert read_short(reply).value == reply


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Answer: H. Pylori", "H. Pylori"),
        (r"\boxed{liver} or \boxed{spleen}", "liver or spleen"),
        ("Answer: See below.\nLiver", "See below.\nLiver"),
        ("Answer: Left. It is the lower lobe.", "Left. It is the lower lobe"),
        ("Answer: Rt. Lung", "Rt. Lung"),
        ("Final answer: R. MCA.", "R. MCA"),
        ("Answer: unknown primary", "unknown primary"),
        (
            "Answer: The mass is dark. It lies in the liver.",
            "The mass is dark. It lies in the liver",
        ),
        ("Answer: Yes. It is on the left.", "Yes. It is on the left"),
        ("Answer: It is dark because of air.", "It is dark because of air"),
        ("Answer: Two findings:\n- mass\n- effusion", "Two findings:\n- mass\n- effusion"),
        ("## Answer\nA CT.\n\nThe liver is big.\n\nNote: ask.", "A CT.\n\nThe liver is big"),
        ("It is large. The answer is liver.", "liver"),
        ("It is large, so the answer is the liver.", "the liver"),
        ("Answer: Liver\n\nNote: this answer is for education only.", "Liver"),
        ("Answer: Liver\nThe answer is evident from its size.", "Liver"),
        ("Answer: Spleen\nWait, it is on the right. So the answer is liver.", "liver"),
        ("Answer: Liver\nActually, it is quite enlarged.", "Liver"),
        (
            "The organ is large\nFinal Answer: The final answer is liver. I hope it is right.",
            "liver",
        ),
    ],
)
def test_a_stated_open_answer_is_kept_whole(reply, value):
    assert read_short(reply).value == value
