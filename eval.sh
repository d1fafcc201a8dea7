#!/usr/bin/env bash
# Edit the settings below, or set them in the environment. Further flags go on to eval.py and win:
#   ./eval.sh --eval_datasets MedQA_USMLE --datasets_path hf --model_path Qwen/Qwen2.5-7B-Instruct
# A blank setting keeps medgauge's default. `./eval.sh --help` explains each one.

# Data: names from `./eval.sh list`, or your own files. DATASETS_PATH is hf, demo or a folder.
# With no benchmark named here, by flag, --config or --suite, four demo sets run.
EVAL_DATASETS="${EVAL_DATASETS:-}"
DATASETS_PATH="${DATASETS_PATH:-}"
OUTPUT_PATH="${OUTPUT_PATH:-}"

# Model. With none named, a small one runs on a few items.
MODEL_NAME="${MODEL_NAME:-}"
MODEL_PATH="${MODEL_PATH:-}"
USE_VLLM="${USE_VLLM:-}"
TENSOR_PARALLEL_SIZE="${TENSOR_PARALLEL_SIZE:-}"
# export CUDA_VISIBLE_DEVICES=0

# Generation
SEED="${SEED:-}"
REASONING="${REASONING:-}"
TEST_TIMES="${TEST_TIMES:-}"
MAX_NEW_TOKENS="${MAX_NEW_TOKENS:-}"
MAX_IMAGE_NUM="${MAX_IMAGE_NUM:-}"
TEMPERATURE="${TEMPERATURE:-}"
TOP_P="${TOP_P:-}"
REPETITION_PENALTY="${REPETITION_PENALTY:-}"

# The judge of open answers, and the endpoint of an API model or judge
USE_LLM_JUDGE="${USE_LLM_JUDGE:-}"
JUDGE_MODEL_TYPE="${JUDGE_MODEL_TYPE:-}"
JUDGE_MODEL="${JUDGE_MODEL:-}"
BASE_URL="${BASE_URL:-}"
API_KEY="${API_KEY:-}"

# ---------------------------------------------------------------------------------------------

set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
source "$here/scripts/environment.sh"

# Any user of the machine can read a process's arguments, but not its environment.
if [[ -n "$API_KEY" && -z "${MEDGAUGE_KEYS_MOVED:-}" ]]; then export MEDGAUGE_API_KEY="$API_KEY"; fi
count=$#
given=()
while (($#)); do
  word="$1"
  shift
  name="${word%%=*}"
  case "${name//-/_}" in
    __api_key | __openai_api_key) variable=MEDGAUGE_API_KEY ;;
    __judge_api_key) variable=MEDGAUGE_JUDGE_API_KEY ;;
    *) given+=("$word"); continue ;;
  esac
  if [[ "$word" == *=* ]]; then
    export "$variable=${word#*=}"
  elif (($#)); then
    export "$variable=$1"
    shift
  else
    given+=("$word")
  fi
done
if ((${#given[@]} < count)); then
  # Start again without the keys, since this script's own arguments show during the install.
  MEDGAUGE_KEYS_MOVED=1 exec bash "${BASH_SOURCE[0]}" ${given[@]+"${given[@]}"}
fi

words=" ${given[*]:-} "
command=()
if [[ "${given[0]:--}" != -* ]]; then
  command=("${given[0]}")
  given=("${given[@]:1}")
fi

settings=()
if ((${#command[@]} == 0)); then
  if [[ -z "$EVAL_DATASETS" && ! "$words" =~ \ --(eval[-_]datasets|config|suite)[\ =] ]]; then
    EVAL_DATASETS="MedQA_USMLE,VQA_RAD,MedSPOT,NeuroABench"
    DATASETS_PATH="${DATASETS_PATH:-demo}"
  fi
  for name in EVAL_DATASETS DATASETS_PATH OUTPUT_PATH MODEL_NAME MODEL_PATH USE_VLLM \
    TENSOR_PARALLEL_SIZE SEED REASONING TEST_TIMES MAX_NEW_TOKENS MAX_IMAGE_NUM TEMPERATURE TOP_P \
    REPETITION_PENALTY USE_LLM_JUDGE JUDGE_MODEL_TYPE JUDGE_MODEL BASE_URL; do
    if [[ -n "${!name}" ]]; then
      settings+=("--$(tr '[:upper:]' '[:lower:]' <<<"$name")" "${!name}")
    fi
  done
fi

# medgauge starts this script again with MEDGAUGE_NEEDS, when a run turns out to need more.
needs="${MEDGAUGE_NEEDS:-}"
if [[ "$USE_VLLM" == [Tt]rue || "$words" =~ \ --use[-_]vllm([\ =][Tt]rue\ |\ --|\ $) ]]; then
  [[ "$words" =~ \ --use[-_]vllm[\ =][Ff]alse\  || "$needs" == *vllm* ]] || needs+=",vllm"
fi
extras="light$needs"
if [[ "$needs" =~ local|vllm|open_clip|clinical ]]; then
  # A full install holds these two, so they are no extras.
  extras="${needs//,local/}"
  extras="${extras//,reports/}"
  extras="${extras#,}"
fi

find_or_make_environment "$here" "$extras"
export MEDGAUGE_NEEDS="$needs" MEDGAUGE_EVAL_SH="$here/$(basename "${BASH_SOURCE[0]}")"
exec "$python" "$here/eval.py" ${command[@]+"${command[@]}"} ${settings[@]+"${settings[@]}"} \
  ${given[@]+"${given[@]}"}
