// `muster test`: from muster.toml and the command line to the options of each suite.

#include <algorithm>
#include <cerrno>
#include <map>

#include "core/model/error.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/cli/suite_keys.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/old_suites.hpp"
#include "harness/session/pytest.hpp"
#include "harness/session/session.hpp"
#include "reporters/text/encoding.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

fs::path find_suite_file() {
  constexpr const char* name = "muster.toml";
  fs::path way_up;
  for (fs::path folder = fs::current_path();; folder = folder.parent_path(), way_up /= "..") {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) return way_up / name;
    if (!folder.has_relative_path())
      throw UsageError(
          "there is no muster.toml here or in a folder above. --config names another file");
  }
}

const SuiteTable& table_named(const std::vector<SuiteTable>& tables, const std::string& name,
                              const std::string& missing) {
  std::vector<std::string> names;
  for (const SuiteTable& table : tables) {
    if (table.name == name) return table;
    names.push_back(table.name);
  }
  throw UsageError(missing + " " + name + suggestion(name, names));
}

bool has(const std::vector<SuiteTable>& tables, const std::string& name) {
  return std::ranges::count(tables, name, &SuiteTable::name) > 0;
}

using Keys = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Puts the file's tables and the command line together.
class SuiteOptions {
 public:
  SuiteOptions(const Options& given, fs::path path)
      : given_(given),
        path_(std::move(path)),
        file_(parse_suite_file(read_text_file(path_), path_)),
        folder_(fs::canonical(fs::absolute(path_).parent_path())) {
    for (const SuiteTable& preset : file_.presets) {
      if (preset.name == given.preset) preset_ = preset;
    }
  }

  /// Where the programs run.
  const fs::path& folder() const { return folder_; }

  Options whole() const {
    if (given_.preset)
      table_named(file_.presets, *given_.preset, path_.string() + " has no preset");
    return with_command_line(from_file({}, preset_));
  }

  /// This file in the old checkout that is, or holds, the folder.
  std::optional<SuiteOptions> in_old_checkout(const fs::path& folder) const {
    const std::optional<fs::path> path = old_suite_file(folder_ / path_.filename(), folder);
    if (!path) return std::nullopt;
    fs::current_path(start_);
    SuiteOptions old(given_, *path);
    // What the command names may have been renamed from anything that is gone.
    for (const SuiteTable& preset : old.file_.presets) {
      if (given_.preset && old.preset_.name.empty() && !has(file_.presets, preset.name))
        old.preset_ = preset;
    }
    if (!std::ranges::all_of(named_,
                             [&](const auto& name) { return has(old.file_.suites, name); })) {
      for (const SuiteTable& suite : old.file_.suites) {
        if (!has(file_.suites, suite.name)) old.named_.insert(suite.name);
      }
    }
    return old;
  }

  /// By name, the keys of each suite that the command would choose.
  std::map<std::string, Keys> definitions() const {
    std::map<std::string, Keys> all;
    if (given_.preset && preset_.name.empty()) return all;
    const std::set<const SuiteTable*> usual = suites_of(preset_);
    for (const SuiteTable& suite : file_.suites) {
      if (named_.empty() ? !usual.contains(&suite) : !named_.contains(suite.name)) continue;
      for (const SuiteTable* table : {&file_.defaults, &suite, &preset_}) {
        for (const SuiteKey& key : table->keys) {
          if (key.name != "suites") all[suite.name].emplace_back(key.name, key.values);
        }
      }
    }
    return all;
  }

  Options of_suite(const std::string& name) const {
    return options_of(table_named(file_.suites, name, ""), shared_names());
  }

  /// Also finds the mistakes in suites and presets that are not chosen.
  std::vector<Options> chosen() const {
    for (const SuiteTable& suite : file_.suites) from_file(suite, {});
    const std::set<std::string> shared = shared_names();
    for (const SuiteTable& preset : file_.presets) {
      from_file({}, preset);
      suites_of(preset);
    }
    std::set<const SuiteTable*> tables;
    for (const std::string& name : given_.operands)
      tables.insert(&table_named(file_.suites, name, path_.string() + " has no suite"));
    if (tables.empty()) tables = suites_of(preset_);
    std::vector<Options> suites;
    suites.reserve(tables.size());
    for (const SuiteTable* table : tables) suites.push_back(options_of(*table, shared));
    return suites;
  }

 private:
  std::set<std::string> shared_names() const {
    std::set<std::string> seen;
    std::set<std::string> shared;
    for (const SuiteTable& suite : file_.suites) {
      const SuiteProgram program = program_of(suite);
      std::set<std::string> names;
      for (const std::string& path : program.kind ? std::vector{suite.name} : program.operands)
        names.insert(fs::path(path).filename());
      seen.merge(names);
      shared.merge(names);  // what is left was seen before
    }
    return shared;
  }

  std::set<const SuiteTable*> suites_of(const SuiteTable& preset) const {
    std::set<const SuiteTable*> tables;
    if (const SuiteKey* key = key_named(preset, "suites")) {
      if (key->values.empty()) throw UsageError(key->place + ": expected the name of a suite");
      for (const std::string& name : key->values)
        tables.insert(&table_named(file_.suites, name, key->place + ": there is no suite"));
    } else {
      for (const SuiteTable& suite : file_.suites) tables.insert(&suite);
    }
    return tables;
  }

  /// Makes the paths that have been given so far independent of the working directory.
  void anchor(Options& options) const {
    if (folder_ == start_) return;
    for (auto* path : {&options.topology, &options.baseline, &options.save_baseline,
                       &options.against, &options.quarantine, &options.timings}) {
      if (*path) *path = fs::absolute(**path);
    }
    // Not its canonical path, which would lead out of a virtual environment.
    if (options.python.find('/') != std::string::npos)
      options.python = fs::absolute(options.python);
    if (options.output) options.output = fs::absolute(*options.output);
    options.output_root = fs::absolute(options.output_root);
    if (std::string& copy = options.googletest.output; !copy.empty())
      copy = "xml:" +
             fs::absolute(options.googletest.junit_file().value_or(copy.substr(copy.find(':') + 1)))
                 .string();
  }

  Options from_file(const SuiteTable& suite, const SuiteTable& preset) const {
    Options options;
    fs::current_path(start_);
    anchor(options);
    fs::current_path(folder_);
    apply_keys(file_.defaults, TableKind::defaults, options);
    apply_keys(suite, TableKind::suite, options);
    apply_keys(preset, TableKind::preset, options);
    anchor(options);
    // A rerun reads the file again.
    options.settings.rerun_options.clear();
    for (AxisOverride& given : options.settings.axes) given.is_from_file = true;
    return options;
  }

  Options with_command_line(Options options) const {
    const std::vector<Subcommand>& all = public_subcommands();
    const auto test = std::find_if(all.begin(), all.end(),
                                   [](const Subcommand& one) { return one.run == run_suite_file; });
    fs::current_path(start_);
    options =
        parse_options(*test, {given_.command.begin() + 2, given_.command.end()}, std::move(options))
            .value();
    if (options.mistake) throw UsageError(*options.mistake);
    anchor(options);
    options.directory = start_;
    return options;
  }

  Options options_of(const SuiteTable& suite, const std::set<std::string>& shared_names) const {
    const std::optional<std::string> own_filter = from_file(suite, {}).googletest.filter;
    Options options = with_command_line(from_file(suite, preset_));
    // A filter from outside picks among the suite's tests.
    if (own_filter && options.googletest.filter != own_filter)
      options.selection.within = *own_filter;
    const Selection& outside = given_.selection;
    const bool is_narrowed =
        given_.googletest.filter || !outside.labels.empty() || !outside.excluded_labels.empty() ||
        key_named(preset_, "gtest_filter") != nullptr || key_named(preset_, "label") != nullptr ||
        key_named(preset_, "exclude-label") != nullptr;
    options.suite = {suite.name, suite.place, shared_names, given_.arguments, is_narrowed};

    std::vector<std::string>& rerun = options.settings.rerun_start;
    rerun = {program_invocation_name, "test", suite.name};
    if (given_.config) rerun.insert(rerun.end(), {"--config", *given_.config});
    if (given_.preset) rerun.insert(rerun.end(), {"--preset", *given_.preset});

    SuiteProgram program = program_of(suite);
    program.arguments.insert(program.arguments.end(), given_.arguments.begin(),
                             given_.arguments.end());
    options.operands = program.operands;
    options.arguments = program.arguments;
    options.pytest = program.kind == ProgramKind::pytest;
    if (!program.kind) return options;
    if (options.pytest) return pytest_options(options);
    options.operands.insert(options.operands.end(), program.arguments.begin(),
                            program.arguments.end());
    return command_options(options, ProgramKind::command);
  }

  const Options& given_;
  fs::path start_ = fs::current_path();
  fs::path path_;
  SuiteFile file_;
  fs::path folder_;
  SuiteTable preset_;
  std::set<std::string> named_{given_.operands.begin(), given_.operands.end()};
};

/// A suite that is gone, or selects less, may have been all that measured something.
void add_old_suites(const SuiteOptions& file, const Options& whole, std::vector<Options>& suites) {
  const auto gated =
      std::ranges::find_if(suites, [](const Options& one) { return one.against.has_value(); });
  const Options gate = whole.against || gated == suites.end() ? whole : *gated;
  fs::current_path(file.folder());
  const auto old_file = gate.against ? file.in_old_checkout(*gate.against) : std::nullopt;
  if (!old_file) return;
  auto ours = file.definitions();
  auto theirs = old_file->definitions();
  for (Options& one : suites)
    one.suite->has_changed =
        !theirs.contains(one.suite->name) || theirs[one.suite->name] != ours[one.suite->name];
  for (const auto& [name, keys] : theirs) {
    if (keys == ours[name]) continue;
    Options old = old_file->of_suite(name);
    if (old.against && (old.pytest || !old.kind))
      suites.push_back(as_old_suite(std::move(old), gate, file.folder(), old_file->folder()));
  }
}

}  // namespace

int run_suite_file(const Options& given) {
  if (given.in_process) throw UsageError("--in-process is for one binary, not for muster test");
  const SuiteOptions options(given, given.config ? fs::path(*given.config) : find_suite_file());
  const Options whole = options.whole();
  if (!whole.googletest.list_tests) withdraw_earlier_results(whole, true);
  std::vector<Options> suites = options.chosen();
  if (whole.settings.debugged_rank && suites.size() > 1)
    throw UsageError("--debug needs one suite. Name it");
  if (!whole.googletest.list_tests) add_old_suites(options, whole, suites);
  fs::current_path(options.folder());
  if (whole.googletest.list_tests) {
    for (const Options& suite : suites) list_tests(suite);
    return 0;
  }
  const int code = run_session(whole, suites);
  if (const auto copy = whole.googletest.junit_file()) drop_withdrawn(*copy);
  return code;
}

}  // namespace muster
