
#include "harness/cli/subcommands.hpp"
#include "harness/doctor/doctor.hpp"
#include "harness/session/commands.hpp"

namespace muster {

const std::vector<Subcommand>& public_subcommands() {
  static const std::vector<Subcommand> all = {
      {"run", "Run GoogleTest binaries on one process per GPU, and give one verdict",
       "BINARY... [-- ARGS]",
       "GoogleTest's flags and GTEST_* variables apply to the run as a whole, and MUSTER_FLAGS "
       "adds "
       "options.\n"
       "A binary that is linked with muster takes the same options itself.\n\n"
       "Examples:\n"
       "  muster run build/kernel_tests --gtest_filter='AllReduce*'\n"
       "  build/kernel_tests --ranks 8 --share-gpus\n\n"
       "Exit: 0 passed, 1 failed, 2 bad usage, 3 machine unfit, 4 nothing selected, 77 all skipped",
       all_run_options, run_tests, true},
      {"exec", "Run any command once per rank, and give one verdict", "-- COMMAND...",
       "{rank}, {local_rank}, {world_size}, {master_port}, {junit} and {output} are filled in.\n"
       "With {junit}, the tests are those in the ranks' files, and each exit status must agree "
       "with "
       "its file.\n"
       "Without it, the command is one test. There is no time-out unless --timeout gives one.\n\n"
       "Examples:\n"
       "  muster exec --needs nvlink -- pytest test_gemm.py --process-id={rank} "
       "--junitxml={junit}\n"
       "  muster exec --ranks 4 --share-gpus -- python3 train_one_step.py",
       machine_options | launcher_options | planning_options | running_options | verdict_options |
           output_options | recording_options,
       [](const Options& options) { return run_command(options, ProgramKind::command); }, true},
      {"pytest", "Run a pytest suite on every rank, and give one verdict",
       "[PATH...] [-- PYTEST_ARGS]",
       "The Python needs pytest 7 or later, and nothing of muster. Tests are named by their node "
       "ids.\n\n"
       "Examples:\n"
       "  muster pytest --ranks 8 --share-gpus -- tests/distributed -k gemm\n"
       "  muster pytest --launcher mpirun --python venv/bin/python tests",
       all_run_options, run_tests, true},
      {"test", "Run the suites of muster.toml together, and give one verdict",
       "[SUITE...] [-- ARGS]",
       "A suite's keys are the long options of `muster run`. A preset wins over them, and the "
       "command "
       "line over both.\n"
       "Programs run in the file's folder, and its paths are relative to that.\n\n"
       "Example of muster.toml:\n"
       "  [suites.kernels]\n"
       "  run = [\"build/kernel_tests\"]   # or exec = [...], or pytest = [...]\n"
       "  ranks = 4\n"
       "  [presets.ci]\n"
       "  require-gpus = 4",
       all_run_options | suite_file_options, run_suite_file, true},
      {"reduce", "Find the fewest ranks and earlier tests with which a failure still happens",
       "[DIR]",
       "It takes the run in DIR or --output, or else the newest under the output root, and writes "
       "nothing there.\n\n"
       "Example:\n"
       "  muster reduce --test 'AllReduce.*'\n\n"
       "Exit: 0 it printed a command, 1 the failure did not come back, 2 there is none to reduce",
       reduce_options | output_options, reduce_failure},
      {"plan", "Show what would run where, and what would be skipped and why", "BINARY...",
       "It takes the options of `muster run`, so that one word turns a run into its plan.\n\n"
       "Example:\n"
       "  muster plan --topology dgx.txt build/kernel_tests",
       all_run_options | json_option, show_plan},
      {"topology", "Show the GPUs and links that the runner sees", nullptr,
       "Example:\n"
       "  ssh dgx nvidia-smi topo -m | muster topology --topology /dev/stdin",
       machine_options | launcher_options | json_option, show_topology},
      {"doctor", "Check that this machine can run GPU tests, and say what to do if not", nullptr,
       "Example:\n"
       "  muster doctor --require-gpus 8\n\n"
       "Exit: 0 the machine is fit, 2 bad usage, 3 it is unfit",
       doctor_options, doctor::check_machine},
      {"merge", "Merge one JUnit file per rank into one verdict", "FILE...",
       "A file's rank is the one it states, else the number in its "
       "name, else its place in the list.\n\n"
       "Example:\n"
       "  muster merge --ranks 8 -o merged rank-*.xml",
       merge_options | verdict_options | output_options, merge_files, true},
      {"report",
       "Rebuild the reports of a run from its journal, or give one verdict over several runs",
       "DIR...",
       "One run's reports go to its own folder, unless --output names another.\n"
       "It exits as the run would, or 1 if the run was cut short.\n"
       "A folder stands for all the runs below it. A missing or doubled shard fails.\n"
       "After ctest --rerun-failed, --latest gives the present state.\n\n"
       "Example:\n"
       "  MUSTER_FLAGS=\"--output-root $PWD/runs\" ctest -j 8; muster report runs -o verdict",
       output_options | report_options, report_runs, true},
      {"compare", "Compare the measurements of two runs or baseline files", "BASE NEW",
       "Each is a baseline file or a folder of runs. It exits 1 if anything is slower or "
       "missing.\n\n"
       "Example:\n"
       "  muster compare main.json muster-results/20260131-120000-1a2b3c4d",
       tolerance_option, compare_runs},
      {"profile",
       "Run tests or a command under a profiler, with a capture for each rank and a summary",
       "[BINARY...] [-- ARGS or COMMAND...]",
       "The seed is 1 unless --seed gives another, and there is no time-out unless --timeout gives "
       "one.\n\n"
       "Examples:\n"
       "  muster profile --tool trace build/kernel_tests --gtest_filter='AllReduce*'\n"
       "  muster profile --tool nsys --capture-range step --ranks 4 -- python3 train.py\n"
       "  muster profile --tool ncu --kernel attention --launch-count 3 build/kernel_tests\n"
       "  muster profile --tool sanitizer --check racecheck build/kernel_tests\n\n"
       "Exit: as muster run; 2 if the tool is missing or too old, 3 if a capture is missing",
       (all_run_options & ~(baseline_options | tolerance_option)) | profile_options, profile_run,
       true},
      {"align", "Match the kernels of traces, and judge how well their times agree",
       "REFERENCE TARGET...",
       "Each is a profile's folder, its trace.json, a .trace file or an nsys export, and PATH@N is "
       "its rank N.\n"
       "A target's ranks are compared with the same ranks of the reference, or with its only "
       "one.\n\n"
       "Examples:\n"
       "  muster align full alone --marks eager --range 'layer [5-7]' --drop 5\n"
       "  muster align full@0 full\n\n"
       "Exit: 0 they agree, 1 the error is too large or too little matches, 2 bad usage or input",
       align_options, align_traces},
      {"resource-spec", "Write the file through which ctest -j gives each entry GPUs of its own",
       nullptr,
       "Example:\n"
       "  muster resource-spec -o gpus.json && ctest -j 8 --resource-spec-file $PWD/gpus.json",
       machine_options | output_file_option, write_resource_spec},
      {"prefix", "Print the folder that muster is installed in, for CMake", nullptr,
       "Example:\n"
       "  cmake -B build -DCMAKE_PREFIX_PATH=\"$(muster prefix)\"",
       0, print_prefix},
      {"completion", "Print a script that completes muster's commands and options", "bash|zsh|fish",
       "Examples:\n"
       "  eval \"$(muster completion bash)\"\n"
       "  muster completion fish > ~/.config/fish/completions/muster.fish",
       0, print_completion},
  };
  return all;
}

const Subcommand ctest_entries_subcommand = {
    "ctest-entries",
    "Print the ctest entries of a binary, for muster_discover_tests",
    "SUITE|TEST|BINARY|REACH BINARY",
    "",
    all_run_options,
    print_ctest_entries};

}  // namespace muster
