#include "harness/cluster/returned_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"

namespace muster {

namespace fs = std::filesystem;

NodeOutput::NodeOutput(const relay::Start& start, int rank, bool remote) : path_(start.output) {
  std::error_code error;
  if (!path_.empty() && fs::exists(path_ / start.output_token, error)) {
    // The report is sent anyway, since a network file system may show it to the runner too late.
    if (remote) files_.push_back(junit_of(path_, rank));
    return;
  }
  const fs::path root = fs::temp_directory_path(error);
  std::string name = (error ? "/tmp" : root) / "muster-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr)
    throw MachineError("cannot make " + name + ": " + last_error());
  path_ = name;
  temporary_ = true;
  fs::create_directory(path_ / "ranks", error);
}

NodeOutput::~NodeOutput() {
  std::error_code ignored;
  if (temporary_) fs::remove_all(path_, ignored);
}

std::optional<relay::FilePart> NodeOutput::next_part() {
  constexpr std::size_t part_size = 1 << 18;
  if (temporary_ && !std::exchange(listed_, true)) {
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(path_, ignored), end; entry != end;
         entry.increment(ignored)) {
      if (entry->is_regular_file(ignored)) files_.push_back(entry->path());
    }
  }
  for (; !files_.empty() && !file_; offset_ = 0) {
    file_ = Descriptor(::open(files_.front().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file_) files_.pop_front();
  }
  if (!file_) return std::nullopt;
  relay::FilePart part{files_.front().lexically_relative(path_),
                       read_at(file_.get(), offset_, part_size)};
  offset_ += part.bytes.size();
  part.last = part.bytes.size() < part_size;
  if (part.last) {
    file_ = Descriptor();
    files_.pop_front();
  }
  return part;
}

FileReceiver::~FileReceiver() {
  if (file_) ::unlink(partial_.c_str());
}

void FileReceiver::take(const fs::path& folder, const relay::FilePart& part) {
  const fs::path name = part.name;
  if (!name.has_filename() || name.is_absolute() || std::count(name.begin(), name.end(), "..") > 0)
    throw protocol::ProtocolError("a file's name leads out of the output folder");
  const fs::path target = folder / name;
  if (!file_) {
    std::error_code ignored;
    fs::create_directories(target.parent_path(), ignored);
    partial_ = target.parent_path() / (".part-" + random_word(8));
    file_ = Descriptor(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (!file_ || !write_all(file_.get(), part.bytes) ||
      (part.last && ::rename(partial_.c_str(), target.c_str()) != 0))
    throw MachineError("cannot write " + target.string() + ": " + last_error());
  if (part.last) file_ = Descriptor();
}

}  // namespace muster
