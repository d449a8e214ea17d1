#!/usr/bin/env bash
# Tries on this machine what muster has not yet met on real hardware, and writes one report.
# usage: ci/first-contact.sh [--bin FOLDER] [--report FILE] [--only REGEX] [-- LAUNCHER OPTIONS]
# --bin takes the programs of an existing build. Launcher options add the checks between machines.
# It exits 1 if a check failed, and 77 if none could be tried.
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

refuse() {
  echo "first-contact: $1" >&2
  sed -n '3s/^# //p' "$0" >&2
  exit 2
}

bin='' report=first-contact.txt only='.*' launcher=()
while (($#)); do
  case $1 in
    --bin | --report | --only)
      (($# > 1)) || refuse "$1 needs a value"
      printf -v "${1#--}" %s "$2"
      shift 2
      ;;
    --)
      launcher=("${@:2}")
      break
      ;;
    *) refuse "unknown argument $1" ;;
  esac
done
[[ '' =~ $only ]] || (($? == 1)) || refuse "--only: $only is no regular expression"
: >>"$report" || refuse "cannot write $report"
if [[ -z $bin ]]; then
  "$root/ci/install.sh" build
  build_targets muster_product
  [[ ! -s $build/left-out.txt ]] || refuse "$(<"$build/left-out.txt")"
  build_targets data_tests fixture_tests timing_tests trace_tests gpu_fault_tests profile_subject \
    kernel_tests stack_example
  bin=$build/bin
fi
[[ -x $bin/muster ]] || refuse "there is no program $bin/muster"
bin=$(realpath "$bin")
work=$(mktemp -d -t muster-first-contact.XXXXXX)
# A --share-gpus in these would let one GPU pass for several.
unset MUSTER_FLAGS MUSTER_TEST_FLAGS

# Prints a command, and runs it for half an hour at most.
shown() {
  echo "\$ ${*@Q}"
  timeout --foreground --kill-after=30 1800 "$@"
}

# usage: suite PROGRAM FILTER [OPTIONS]
suite() { shown "$bin/muster" run "$bin/$1" --gtest_filter="$2" --gtest_brief --output-root "$work/runs" "${@:3}"; }

# usage: field NAME JSON. Prints that field's first list, without brackets.
field() { grep -oE "\"$1\":\[[][0-9,]*\]" <<<"$2" | head -n 1 | cut -d: -f2 | tr -d '[]'; }
count() { { grep -oF "$1" || true; } <<<"$topology" | wc -l; }

failed=0 passed=0 any_chosen=0
# usage: check NAME CLAIM OBSTACLE COMMAND... It is tried unless OBSTACLE says why not.
check() {
  local result='not tried' note=$3 began=$SECONDS lines=25
  if [[ $1 =~ ^($only)$ ]]; then
    any_chosen=1
  elif [[ $1 != topology ]]; then
    note='left out by --only'
  fi
  if [[ -z $note ]]; then
    if "${@:4}" >"$work/$1.log" 2>&1 </dev/null; then
      result=passed
      ((++passed))
    else
      result=FAILED lines=300
      ((++failed))
    fi
    note="$((SECONDS - began)) s"
    printf '\n== %s: %s\n%s\n' "$1" "$result" "$(tail -n "$lines" "$work/$1.log")" >>"$work/details"
  fi
  printf '%-9s  %-11s  %s (%s)\n' "$result" "$1" "$2" "$note" | tee -a "$work/summary"
}

write_report() {
  {
    echo "muster's first contact, $(date -u +%FT%TZ): $ending"
    echo "$("$bin/muster" --version), from $(git -C "$root" describe --always --dirty 2>/dev/null || echo 'no checkout')"
    uname -srm
    echo
    cat "$work/summary"
    printf '\n== the machine\n'
    cat "$work/machine" "$work/details"
  } >"$report"
  echo "Send back $report. It names this machine and its GPUs. The runs' folders are in $work."
}
ending=interrupted
touch "$work/summary" "$work/machine" "$work/details"
trap write_report EXIT

topology='{}'
read_topology() { topology=$("$bin/muster" topology --json); }
check topology 'the probe answers' '' read_topology
{
  shown "$bin/muster" topology || true
  shown nvidia-smi || true
  shown nvidia-smi topo -m || true
  env | grep -E '^(NCCL_|CUDA_)' || true
} >>"$work/machine" 2>&1

gpus=$(count '"uuid":"GPU-') instances=$(count '"uuid":"MIG-') exclusive=$(count '"exclusive_process":true')
no_gpu='' no_pair='' no_peers='' no_nvlink='' no_mig='' no_exclusive='' no_sharing='' no_nodes='' no_fabric=''
((gpus + instances > 0)) || no_gpu='no GPU'
((gpus > 1)) || no_pair="needs 2 whole GPUs; found $gpus"
[[ -n $(field peer_access_pairs "$topology") ]] || no_peers='no two GPUs have peer access'
[[ -n $(field nvlink_pairs "$topology") ]] || no_nvlink='no two GPUs have NVLink'
((instances > 0)) || no_mig='no MIG instance'
((exclusive > 0)) || no_exclusive='no GPU is in that mode'
((exclusive == 0 || gpus + instances >= 4)) || no_sharing='needs 4 GPUs, or ones that ranks can share'
ranks=()
((gpus > 1 || exclusive > 0)) || ranks=(--ranks 4 --share-gpus)

same_gpus() {
  local listed uuid
  listed=$(shown nvidia-smi -L) || return
  echo "$listed"
  while read -r uuid; do
    grep -qF "$uuid" <<<"$listed" || { echo "nvidia-smi does not list $uuid" && return 1; }
  done < <(grep -oE '(GPU|MIG)-[-0-9a-f]{36}' <<<"$topology")
}

same_links() {
  local indices saved
  indices=$(grep -oE '"index":[0-9]+' <<<"$topology" | cut -d: -f2 | paste -sd,)
  nvidia-smi topo -m >"$work/topo.txt" || return
  saved=$(CUDA_VISIBLE_DEVICES=$indices "$bin/muster" topology --json --topology "$work/topo.txt") || return
  printf 'probed:     %s\nnvidia-smi: %s\n' "$(field nvlink_pairs "$topology")" "$(field nvlink_pairs "$saved")"
  [[ $(field nvlink_pairs "$topology") == "$(field nvlink_pairs "$saved")" ]]
}

on_instances() {
  suite fixture_tests 'Device.*:AnyGpus.*' --fail-on-skip &&
    suite fixture_tests 'Communicator.*' --fail-on-skip --ranks 4 --share-gpus &&
    suite kernel_tests 'AllReducePeer/*' --fail-on-skip --ranks 4 --share-gpus
}

sharing_is_refused() {
  ! suite fixture_tests 'Device.*' --share-gpus --ranks $((2 * (gpus + instances))) >"$work/refusal" 2>&1 &&
    cat "$work/refusal" && grep -q 'exclusive-process' "$work/refusal" &&
    suite fixture_tests 'Device.*' --fail-on-skip
}

# usage: why_no_tool TOOL [OPTIONS]. muster exits 2 for a tool that is missing or too old.
why_no_tool() {
  local said
  said=$(timeout 300 "$bin/muster" profile --ranks 2 -o "$work/tool" --tool "$@" -- true 2>&1) ||
    (($? != 2)) || head -n 1 <<<"$said"
}

over_the_fabric() {
  suite fixture_tests 'Communicator.*' --fail-on-skip --needs nvlink,min_nodes=2 \
    --env NCCL_DEBUG=INFO -o "$work/fabric" "${launcher[@]}" &&
    shown grep -m 1 'MNNVL 1' "$work/fabric/ranks/rank-0.log"
}

check gpus 'the probe and nvidia-smi name the same GPUs' "$no_gpu" same_gpus
check doctor 'muster doctor finds the machine fit' "$no_gpu" shown "$bin/muster" doctor
check fixtures 'buffers, matchers, the timer, traces and communicators' "$no_gpu" \
  suite fixture_tests '*' "$bin"/{data,timing,trace}_tests "${ranks[@]}"
check faults 'GPU and NCCL faults are blamed on their rank' "${no_gpu:-$no_sharing}" \
  shown "$bin/gpu_fault_tests" --gtest_brief=1
check kernels 'the bundled kernel suites' "$no_gpu" suite kernel_tests '*' "$bin/stack_example" "${ranks[@]}"
no_turns=''
((exclusive == 0)) || no_turns='a GPU admits one process'
check against 'a build that is timed against itself passes' "${no_gpu:-$no_turns}" \
  suite timing_tests GpuTiming.EveryModeGivesTheTimeOfOneCall --fail-on-skip --against "$bin/timing_tests"
check links 'the probe and nvidia-smi find the same NVLink pairs' "$no_pair" same_links
check placement 'each rank keeps to its own GPUs' "$no_pair" \
  suite fixture_tests 'OneGpuEach.*:TwoGpusEach*' --fail-on-skip
check nccl 'NCCL between GPUs' "$no_pair" \
  suite fixture_tests 'Communicator.*:AllReduceNccl/*' "$bin/kernel_tests" --fail-on-skip
check peer-memory 'peer memory between GPUs' "${no_pair:-$no_peers}" \
  suite kernel_tests 'AllReducePeer/*' --fail-on-skip
check nvlink 'a collective over NVLink' "${no_pair:-$no_nvlink}" \
  suite kernel_tests 'AllReduceNvlink.*' --fail-on-skip
no_tools=$no_pair
for tool in nsys ncu sanitizer; do no_tools=${no_tools:-$(why_no_tool "$tool")}; done
check profilers 'the tracer, nsys, ncu and the sanitizer on two GPUs' "$no_tools" \
  shown "$root/tests/gpu/trace/tools.sh" "$bin" "$work/profiles"
check lockstep "ncu in lockstep, on NCCL's kernels" "${no_pair:-$(why_no_tool ncu --lockstep)}" \
  shown "$bin/muster" profile "$bin/fixture_tests" --gtest_filter=Communicator.SendsRoundARing --ranks 2 \
  --fail-on-skip --tool ncu --lockstep --kernel nccl --launch-count 1 -o "$work/lockstep"
check mig 'tests, NCCL and peer memory on MIG instances' "$no_mig" on_instances
check exclusive 'exclusive-process mode refuses only sharing' "$no_exclusive" sharing_is_refused

if ((${#launcher[@]} == 0)); then
  no_nodes='give launcher options after --'
  no_fabric=$no_nodes
elif cluster=$(shown "$bin/muster" topology "${launcher[@]}" 2>&1 | tee -a "$work/machine"); then
  # A launcher that fails is left for the checks to report.
  grep -q '^NVLink fabric' <<<"$cluster" || no_fabric='no NVLink fabric spans the nodes'
fi
check nodes 'NCCL between machines' "$no_nodes" \
  suite fixture_tests 'Communicator.*:OneGpuEach.*' --fail-on-skip --needs min_nodes=2 "${launcher[@]}"
check fabric 'NCCL over NVLink between machines' "$no_fabric" over_the_fabric

ending="$passed passed, $failed failed, $(grep -c '^not tried' "$work/summary" || true) not tried"
echo "$ending"
((failed == 0)) || exit 1
((any_chosen)) || refuse "--only: $only matches no check in $report"
((passed > 1)) || exit 77 # the probe answers on any machine
