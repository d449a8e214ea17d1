// Scripts for the shells, made from the table of options so that they cannot fall behind it.

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/option_table.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/session/preparation.hpp"

namespace muster {
namespace {

std::vector<OptionSpec> options_of(const Subcommand& subcommand) {
  std::vector<OptionSpec> specs = {{output_options, "--help", nullptr, "Print the help"}};
  for (const OptionSpec& spec : option_table()) {
    if ((spec.set & subcommand.option_sets) != 0 && spec.help != nullptr) specs.push_back(spec);
  }
  if ((subcommand.option_sets & selecting_options) != 0) {
    for (const char* flag :
         {"--gtest_filter=", "--gtest_repeat=", "--gtest_shuffle", "--gtest_brief",
          "--gtest_list_tests", "--gtest_fail_fast", "--gtest_also_run_disabled_tests"})
      specs.push_back({selecting_options, flag, nullptr, "As in GoogleTest"});
  }
  return specs;
}

std::string long_name(const OptionSpec& spec) { return split(spec.names, ',').back(); }

/// The arms of a shell's case statement that sets `candidates` from the subcommand.
std::string case_arms() {
  std::string arms;
  for (const Subcommand& subcommand : public_subcommands()) {
    std::vector<std::string> names;
    for (const OptionSpec& spec : options_of(subcommand)) names.push_back(long_name(spec));
    arms += std::string("    ") + subcommand.name + ") candidates='" + join(names, " ") + "' ;;\n";
  }
  return arms;
}

std::string subcommand_names() {
  std::vector<std::string> names;
  for (const Subcommand& subcommand : public_subcommands()) names.emplace_back(subcommand.name);
  return join(names, " ");
}

std::string for_bash() {
  return R"sh(_muster() {
  local word=${COMP_WORDS[COMP_CWORD]} candidates=
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    candidates=')sh" +
         subcommand_names() + R"sh( --help --version'
  elif [[ ${COMP_WORDS[1]} == completion ]]; then
    candidates='bash zsh fish'
  elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
    case ${COMP_WORDS[1]} in
)sh" + case_arms() +
         R"sh(    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -o default -F _muster muster
)sh";
}

std::string for_zsh() {
  return R"sh(_muster() {
  local candidates=
  if ((CURRENT == 2)); then
    candidates=')sh" +
         subcommand_names() + R"sh( --help --version'
  elif [[ $words[2] == completion ]]; then
    candidates='bash zsh fish'
  elif [[ $PREFIX == -* && " ${words[1,CURRENT-1]} " != *' -- '* ]]; then
    case $words[2] in
)sh" + case_arms() +
         R"sh(    esac
  else
    _files
    return
  fi
  local -a all=(${=candidates})
  compadd -S '' -- ${(M)all:#*=}
  compadd -- ${all:#*=}
}
compdef _muster muster
)sh";
}

std::string for_fish() {
  std::string script =
      "complete -c muster -n '__fish_seen_subcommand_from completion' -f -a 'bash zsh fish'\n";
  for (const Subcommand& subcommand : public_subcommands()) {
    const std::string name = subcommand.name;
    script += "complete -c muster -n __fish_use_subcommand -f -a " + name + " -d " +
              shell_quote(subcommand.summary) + "\n";
    for (const OptionSpec& spec : options_of(subcommand)) {
      script += "complete -c muster -n '__fish_seen_subcommand_from " + name + "' -l " +
                long_name(spec).substr(2) + (spec.value == nullptr ? "" : " -r") + " -d " +
                shell_quote(spec.help) + "\n";
    }
  }
  return script;
}

}  // namespace

int print_completion(const Options& options) {
  const std::string shell = join(options.operands, " ");
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw UsageError("expected bash, zsh or fish, not '" + shell + "'");
  print(shell == "bash" ? for_bash() : shell == "zsh" ? for_zsh() : for_fish());
  return 0;
}

}  // namespace muster
