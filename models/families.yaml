# What medgauge must know of a model that its checkpoint does not say. models/families.py
# describes the keys. A standard checkpoint needs no record here.

TestModel:
  engines: [constant]
  tested: needs no weights

OpenAI:
  aliases: [GPT, API]
  engines: [openai]
  provider: openai
  tested: local servers

Azure:
  engines: [openai]
  provider: azure
  tested: not run

DeepSeek:
  engines: [openai]
  provider: deepseek
  tested: not run

Transformers:
  aliases: [HF, Auto]
  engines: [transformers, vllm]
  tested: real weights

SmolVLM:
  engines: [transformers, vllm]
  model_types: [idefics3, smolvlm]
  checkpoint: HuggingFaceTB/SmolVLM-256M-Instruct
  # Splitting makes 17 tiles of one image, and a CPU run 17 times slower.
  cpu_processor_args: {do_image_splitting: false}
  # More would not fit its context.
  volumes: &short_context {slices: 4}
  tested: real weights

BiomedCLIP:
  aliases: [open_clip]
  engines: [open_clip]
  checkpoint: microsoft/BiomedCLIP-PubMedBERT_256-vit_base_patch16_224
  tested: tiny weights

Vllm_Text:
  engines: [transformers, vllm]
  system_turn: false
  template_args: {enable_thinking: false}
  tested: tiny weights

# The first family whose `called` matches a name wins, so a fine-tune stands above its base.

UI-TARS-1.5:
  engines: [transformers, vllm]
  also_fits: [qwen2_5_vl]
  called: uitars1\.?5
  checkpoint: ByteDance-Seed/UI-TARS-1.5-7B
  coordinates: resized
  prompts: &ui_tars_prompts
    grounding: |-
      Choose the one click on this screenshot that carries out the instruction.
      Instruction: {instruction}
      Write only the click, as click(start_box='<|box_start|>(x,y)<|box_end|>').
  tested: tiny weights

UI-TARS:
  engines: [transformers, vllm]
  also_fits: [qwen2_vl]
  called: uitars
  checkpoint: ByteDance-Seed/UI-TARS-7B-SFT
  coordinates: thousand
  prompts: *ui_tars_prompts
  tested: tiny weights

OS-Atlas:
  engines: [transformers, vllm]
  also_fits: [qwen2_vl]
  called: osatlas
  checkpoint: OS-Copilot/OS-Atlas-Base-7B
  coordinates: thousand
  prompts: &locate_command
    grounding: Locate the control on this screen that performs "{instruction}". Give one point.
  tested: tiny weights

UGround:
  engines: [transformers, vllm]
  also_fits: [qwen2_vl]
  called: ugroundv1
  checkpoint: osunlp/UGround-V1-7B
  coordinates: thousand
  prompts:
    grounding: |-
      Give one point, as (x, y), inside the part of the screen that is described below.
      Description: {instruction}
      Answer:
  tested: tiny weights

Aguvis:
  engines: [transformers, vllm]
  also_fits: [qwen2_vl]
  called: aguvis
  checkpoint: xlangai/Aguvis-7B-720P
  template:
    <<: &chatml
      system: "<|im_start|>system\n{}<|im_end|>\n"
      user: "<|im_start|>user\n{}<|im_end|>\n"
      assistant: "<|im_start|>assistant\n{}<|im_end|>\n"
    image: <|vision_start|><|image_pad|><|vision_end|>
    reply: "<|im_start|>assistant<|recipient|>os\n"
  stop: [<|diff_marker|>, <|im_end|>]
  coordinates: unit
  prompts:
    grounding_system: Operate the program in the screenshot by writing pyautogui calls.
    grounding: |-
      Write the one call that carries this out.
      Instruction: {instruction}
  tested: tiny weights

GUI-Actor:
  <<: &served
    engines: [openai]
    provider: openai
    served: true
    one_turn: true
    system_turn: false
    tested: not run
  also_fits: [qwen2_vl, qwen2_5_vl]
  called: guiactor
  checkpoint: microsoft/GUI-Actor-7B-Qwen2.5-VL
  max_images: 1
  images_first: true
  coordinates: unit
  prompts: {grounding: "{instruction}"}

SeeClick:
  <<: *served
  also_fits: [qwen]
  called: seeclick
  checkpoint: cckevinn/SeeClick
  coordinates: unit
  prompts: *locate_command

CogAgent:
  <<: *served
  also_fits: [chatglm]
  called: cogagent9b
  checkpoint: zai-org/cogagent-9b-20241220
  max_images: 1
  images_first: true
  coordinates: thousand
  prompts:
    # The last line is the switch that selects the model's output grammar.
    grounding: "Task: {instruction}\nHistory steps: \n(Platform: WIN)\n\
      (Answer in Action-Operation-Sensitive format.)"

Qwen2-VL:
  engines: [transformers, vllm]
  model_types: [qwen2_vl]
  called: qwen2vl
  checkpoint: Qwen/Qwen2-VL-7B-Instruct
  volumes: &qwen_video {spacing: ends, fps: 2}
  coordinates: thousand
  prompts:
    box_form: <|box_start|>({first},{second}),({third},{fourth})<|box_end|>
    grounding: &in_thousandths |-
      Instruction: {instruction}
      Find the place in the screenshot where the mouse must point to carry out the instruction.
      Reply with only that point, as (x, y), each from 0 to 1000 from the top left corner.
  tested: tiny weights

Qwen2.5-VL:
  aliases: [Lingshu]
  engines: [transformers, vllm]
  model_types: [qwen2_5_vl]
  called: qwen2[.p]?5vl|lingshu(7|32)b
  checkpoint: Qwen/Qwen2.5-VL-7B-Instruct
  volumes: *qwen_video
  coordinates: resized
  prompts:
    box_form: &bbox_2d '{"bbox_2d": [{first}, {second}, {third}, {fourth}]}'
    # It counts the pixels of the image as resized, so the original size would mislead it.
    grounding: |-
      Instruction: {instruction}
      Find the place in the screenshot where the mouse must point to carry out the instruction.
      Reply with only that point, as (x, y), in pixels from the top left corner.
  tested: tiny weights

Qwen3-VL:
  engines: [transformers, vllm]
  model_types: [qwen3_vl, qwen3_vl_moe]
  called: qwen3vl
  checkpoint: Qwen/Qwen3-VL-8B-Instruct
  volumes: *qwen_video
  coordinates: thousand
  prompts: {grounding: *in_thousandths, box_form: *bbox_2d}
  tested: tiny weights

Qwen3.5:
  engines: [transformers, vllm]
  model_types: [qwen3_5, qwen3_5_moe]
  # Without its dashes, the text model Qwen3-8B must not pass for Qwen3.8.
  called: qwen3([.p][5-9]|[56])
  checkpoint: Qwen/Qwen3.5-9B
  volumes: *qwen_video
  coordinates: thousand
  prompts: {grounding: *in_thousandths, box_form: *bbox_2d}
  tested: tiny weights

MedDr:
  <<: *served
  also_fits: [internvl_chat]
  called: meddr
  checkpoint: Sunanhe/MedDr_0401
  max_images: 1
  images_first: true

InternVL:
  aliases: [InternVL3]
  engines: [transformers, vllm]
  model_types: [internvl, internvl_chat]
  called: internvl
  checkpoint: OpenGVLab/InternVL3-8B-hf
  # One tile for each slice.
  volumes: {slices: 8, side: 448}
  original_template:
    <<: *chatml
    image: "<IMG_CONTEXT>\n"
    reply: "<|im_start|>assistant\n"
  stop: [<|im_end|>]
  coordinates: thousand
  prompts:
    grounding: *in_thousandths
    box_form: <box>[[{first}, {second}, {third}, {fourth}]]</box>
  tested: tiny weights

MedGemma:
  aliases: [Gemma3]
  engines: [transformers, vllm]
  model_types: [gemma3, gemma3_text]
  # Gemini's API serves Gemma too, which does not point as Gemini does.
  called: gemma
  checkpoint: google/medgemma-4b-it
  # As MedGemma 1.5 was trained to read a CT.
  volumes: {slices: 85, spacing: last, label_after: "SLICE {}", windows: "wide,mediastinum,brain"}
  stop: [<end_of_turn>]
  box_coordinates: padded_yx
  prompts: &box_2d
    box_form: '{"box_2d": [{first}, {second}, {third}, {fourth}]}'
  tested: tiny weights

Llama-3.2:
  engines: [transformers]
  model_types: [mllama]
  also_fits: [llama]
  checkpoint: meta-llama/Llama-3.2-11B-Vision-Instruct
  tested: tiny weights

LLava_Med:
  engines: [transformers]
  model_types: [llava_mistral]
  also_fits: [llava]
  called: llavamed
  checkpoint: microsoft/llava-med-v1.5-mistral-7b
  system_turn: false
  template:
    user: "[INST] {} [/INST]"
    assistant: " {} </s>"
    image: "<image>\n"
  tested: tiny weights

Huatuo:
  aliases: [HuatuoGPT-Vision]
  engines: [transformers, vllm]
  also_fits: [llava, llava_qwen2, llava_llama]
  called: huatuogptvision(7|34)b(hf)?$
  checkpoint: FreedomIntelligence/HuatuoGPT-Vision-7B
  max_images: 6
  system_turn: false
  template:
    user: "<|user|>\n{}\n"
    assistant: "<|assistant|>\n{} \n"
    image: "<image>\n"
    reply: "<|assistant|>\n"
  processor_args: {do_pad: true}
  tested: tiny weights

BiMediX2:
  engines: [transformers, vllm]
  also_fits: [llava, llava_llama]
  called: bimedix2
  checkpoint: MBZUAI/BiMediX2-8B
  template:
    start: <|begin_of_text|>
    system: "<|start_header_id|>system<|end_header_id|>\n\n{}<|eot_id|>"
    user: "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|>"
    assistant: "<|start_header_id|>assistant<|end_header_id|>\n\n{}<|eot_id|>"
    image: "<image>\n"
    reply: "<|start_header_id|>assistant<|end_header_id|>\n\n"
  stop: [<|eot_id|>]
  tested: tiny weights

LLava:
  aliases: [LLaVA-NeXT, LLaVA-OneVision]
  engines: [transformers, vllm]
  model_types: [llava, llava_next, llava_onevision]
  checkpoint: llava-hf/llava-v1.6-mistral-7b-hf
  volumes: *short_context
  tested: tiny weights

Janus:
  engines: [transformers]
  model_types: [janus]
  checkpoint: deepseek-community/Janus-Pro-7B
  volumes: *short_context
  tested: tiny weights

Janus-original:
  <<: *served
  model_types: [multi_modality]
  checkpoint: deepseek-ai/Janus-Pro-7B

HealthGPT:
  <<: *served
  checkpoint: lintw/HealthGPT-L14

BiomedGPT:
  <<: *served
  model_types: [ofa]
  checkpoint: PanaceaAI/instruct-biomedgpt-base
  max_images: 1

Med_Flamingo:
  <<: *served
  checkpoint: med-flamingo/med-flamingo

NVILA:
  <<: *served
  also_fits: [llava_llama]
  called: nvila
  checkpoint: Efficient-Large-Model/NVILA-8B

VILA_M3:
  <<: *served
  also_fits: [llava_llama]
  called: vilam3
  checkpoint: MONAI/Llama3-VILA-M3-8B

# A size before one of these names marks an open model that was tuned on its replies.

Claude-4.7:
  engines: [openai]
  provider: claude
  called: ^(?!.*\db.*claude).*claude[a-z]*(4\.?[7-9]|[5-9])
  coordinates: claude_2576
  tested: not run

Claude:
  engines: [openai]
  provider: claude
  called: ^(?!.*\db.*claude).*claude
  # Every version leaves this size as it is, so it is right for an id that tells no version.
  coordinates: claude_1568
  tested: not run

Gemini:
  engines: [openai]
  provider: gemini
  called: ^(?!.*\db.*gemini).*gemini
  coordinates: thousand_yx
  prompts: *box_2d
  tested: not run
