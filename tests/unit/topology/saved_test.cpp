#include "harness/topology/saved.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <map>

#include "core/model/error.hpp"
#include "tests/unit/topology/machines.hpp"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const std::string header = "\tGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\n";
const std::string row0 = "GPU0\t X \tSYS\tNV4\tPIX\t0-7,16-23\t0\t\tN/A\n";
const std::string row1 = "GPU1\tSYS\t X \tNV12\tSYS\t8-15\t1\t\tN/A\n";
const std::string row2 = "GPU2\tNV4\tNV12\t X \tNODE\t8-15\t1\t\tN/A\n";
const std::string rest = "NIC0\tPIX\tSYS\tNODE\t X \t\n\nLegend:\n\n  X    = Self\n";
const std::string sample = header + row0 + row1 + row2 + rest;
const std::string p2p = " \tGPU0\tGPU1\t\n GPU0\tX\tGNS\t\n GPU1\tGNS\tX\t\n";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string prefixed(const std::string& prefix) {
  return prefix + replaced(sample, "\n", "\n" + prefix);
}

std::string underlined(const std::string& escape) {
  return replaced(replaced(sample, "\tGPU0", "\t" + escape + "[4mGPU0"), "ID",
                  "ID" + escape + "[0m");
}

std::string utf16(const std::string& latin1, bool big_endian) {
  std::string bytes;
  for (const char c : latin1) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

Machine parse(const std::string& text, const std::optional<std::string>& visible = std::nullopt) {
  return parse_topology(text, "t.txt", visible);
}

std::string failure(const std::string& text, const std::optional<std::string>& visible = {}) {
  return case_message<UsageError>([&] { parse(text, visible); });
}

TEST(SavedTopology, BearsDamageInCellsThatItDoesNotUse) {
  for (const char* damaged : {"", "PIXPIX", "PIX\tPIX", "P?X"})
    EXPECT_EQ(linked(parse(replaced(sample, "NV4\tPIX", std::string("NV4\t") + damaged))),
              "0-2 1-2");
  EXPECT_THAT(failure(replaced(sample, "NV4\tPIX", "PIX")), HasSubstr("row GPU0 is cut short"));
}

TEST(SavedTopology, GivesPeerAccessToNvlinkPairsAlone) {
  const Machine machine = parse(sample);
  EXPECT_EQ(indices(machine), "0 1 2");
  EXPECT_EQ(linked(machine), "0-2 1-2");
  EXPECT_EQ(linked(machine, &Link::peer_access), "0-2 1-2");
  EXPECT_EQ(machine.topology_file, "t.txt");
}

TEST(SavedTopology, ReadsItAsPeopleSaveIt) {
  const std::map<std::string, std::string> forms = {
      {"escape codes", underlined("\x1b")},
      {"escape byte lost", underlined("")},
      {"escape byte as a caret", underlined("^[")},
      {"escape byte from a pager", underlined("ESC")},
      {"escape byte replaced", underlined("\xef\xbf\xbd")},
      {"terminal log", "\x1b]0;me@host\a$ nvidia-smi topo -m\r\n\x1b[?2004l" + sample.substr(1)},
      {"spaces", replaced(sample, "\t", "    ")},
      {"single spaces", replaced(replaced(sample, " X ", "X"), "\t", " ")},
      {"non-breaking spaces", replaced(sample, "\t", "\xc2\xa0")},
      {"no leading tab", sample.substr(1)},
      {"no last line end", header + row0 + row1 + std::string(trim(row2))},
      {"no affinity", "GPU0 GPU1 GPU2\nGPU0 X PHB NV1\nGPU1 SOC X NV1\nGPU2 NV1 NV1 X"},
      {"CRLF", replaced(sample, "\n", "\r\n")},
      {"CR", replaced(sample, "\n", "\r")},
      {"blank lines", replaced(sample, "\n", "\r\r\n")},
      {"BOM", "\xef\xbb\xbf" + sample.substr(1)},
      {"UTF-16, non-breaking spaces", "\xff\xfe" + utf16(replaced(sample, "\t", "\xa0"), false)},
      {"UTF-16 LE, BOM", "\xff\xfe" + utf16(sample.substr(1), false)},
      {"UTF-16 BE, BOM", "\xfe\xff" + utf16(sample.substr(1), true)},
      {"prose", "GPU0 GPU1 are slow:\n$ nvidia-smi topo -m\n" + sample + "Is GPU1 broken?\n"},
      {"fence", "```text\n" + sample + "```\n"},
      {"fence on the header's line", "```" + sample.substr(1)},
      {"indented", prefixed("    ")},
      {"quoted", prefixed("> ")},
      {"timestamps", prefixed("2025-01-02T03:04:05Z ")},
      {"table", replaced(sample, "\t", "|")},
      {"twice", sample + replaced(sample, "\t", "  ")},
      {"beside topo -p2p", p2p + sample + p2p}};
  for (const auto& [name, text] : forms) {
    SCOPED_TRACE(name);
    EXPECT_NO_THROW(EXPECT_EQ(linked(parse(text)), "0-2 1-2"));
  }
}

TEST(SavedTopology, RefusesToGuessAnEncoding) {
  EXPECT_EQ(failure(header + replaced(row0, "\t", "\xa0") + row1 + row2),
            "t.txt: line 2 is not UTF-8; save it as UTF-8");
  for (const bool big_endian : {false, true}) {
    EXPECT_THAT(failure(utf16(sample, big_endian)),
                StartsWith("t.txt: it looks like UTF-16 or UTF-32 without a byte order mark"));
  }
}

TEST(SavedTopology, ReadsOneGpuWithEmptyAffinity) {
  EXPECT_EQ(indices(parse("\tGPU0\tCPU Affinity\tGPU NUMA ID\nGPU0\t X \t\t\tN/A\n")), "0");
}

TEST(SavedTopology, ReadsSeventyTwoGpus) {
  std::string text;
  for (int a = 0; a < 72; ++a) text += "\tGPU" + std::to_string(a);
  for (int a = 0; a < 72; ++a) {
    text += "\nGPU" + std::to_string(a);
    for (int b = 0; b < 72; ++b) text += a == b ? "\t X " : a * b == 710 ? "\tNV18" : "\tSYS";
  }
  EXPECT_EQ(linked(parse(text)), "10-71");
}

TEST(SavedTopology, NeedsALinkInBothDirections) {
  EXPECT_EQ(linked(parse(header + replaced(row0, "NV4", "SYS") + row1 + row2)), "1-2");
  EXPECT_EQ(linked(parse(header + row0 + row1 + replaced(row2, "NV4", "SYS"))), "1-2");
  EXPECT_EQ(linked(parse(replaced(sample, "NV4", "NV0"))), "1-2");
}

TEST(SavedTopology, NamesTheLineAndTheCause) {
  const std::map<std::string, std::string> faults = {
      {"t.txt: empty", " \n\n"},
      {"t.txt:2: no topology matrix in the file, which starts with \"Failed", "\nFailed to start"},
      {"t.txt:1: this is from `topo -p2p`", p2p},
      {"t.txt:1: row GPU0 has no header", row0 + row1 + row2},
      {"t.txt:1: the header names 3 GPUs, but row GPU0 is missing", header},
      {"t.txt:1: the header names 3 GPUs, but row GPU1 is missing", header + row0 + row2},
      {"t.txt:1: the header has \"GPU5\" where GPU1", replaced(sample, "GPU1", "GPU5")},
      {"t.txt:4: row GPU1 appears twice", header + row0 + row1 + row1 + row2},
      {"t.txt:5: row GPU3 has no column", header + row0 + row1 + row2 + "GPU3 SYS SYS SYS X"},
      {"t.txt:4: row GPU2 is cut short", header + row0 + row1 + "GPU2\tNV4\tNV1"},
      {"t.txt:2: row GPU0 is cut short", replaced(sample, " X \tSYS", " X ")},
      {"t.txt:2: row GPU0 has more cells", replaced(sample, " X \tSYS", " X \tSYS\tSYS")},
      {"t.txt:3: row GPU1 has the unknown cell \"NVx\"", replaced(sample, "1\tSYS", "1\tNVx")},
      {"t.txt:3: row GPU1 has \"X\" under GPU0", replaced(sample, "SYS\t X ", " X \tSYS")},
      {"t.txt:10: this matrix differs from the one on line 1",
       sample + replaced(sample, "NV4", "SYS")},
      {"t.txt: over 8 MiB", sample + std::string(8 << 20, ' ')}};
  for (const auto& [message, text] : faults) EXPECT_THAT(failure(text), StartsWith(message));
  EXPECT_THAT(failure(replaced(header + row0, "\n", "\r\n") + row0), StartsWith("t.txt:3:"));
}

TEST(SavedTopology, RefusesEveryCutBeforeTheLastGpuCell) {
  for (std::size_t size = 0; size < sample.find(" \tNODE\t8"); ++size) {
    EXPECT_THROW(parse(sample.substr(0, size)), UsageError) << size;
  }
}

TEST(SavedTopology, SelectsRowsAsCudaDoes) {
  const std::map<std::string, std::string> selections = {
      {"", ""},       {"2,0", "2 0"},  {" 1, 2,", "1 2"}, {"-1", ""},
      {"1,3,0", "1"}, {"1,-1,0", "1"}, {"0,,1", "0"},     {"all", ""},
      {"1st", "1"},   {"0,9,0", "0"},  {"4294967296", ""}};
  for (const auto& [visible, rows] : selections) {
    EXPECT_EQ(indices(parse(sample, visible)), rows) << visible;
  }
  EXPECT_EQ(linked(parse(sample, "2,0")), "2-0");
  EXPECT_EQ(linked(parse(sample, "0,1")), "");
  EXPECT_THAT(failure(sample, "0,1,0"), HasSubstr("names GPU 0 twice"));
  EXPECT_THAT(failure(sample, "GPU-8f2a"), HasSubstr("cannot resolve GPU-8f2a"));
  EXPECT_THAT(failure(sample, "0,MIG-8f2a"), HasSubstr("cannot resolve MIG-8f2a"));
}

TEST(SavedTopology, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], sample.data(), sample.size()), std::ssize(sample));
  close(ends[1]);
  EXPECT_EQ(linked(read_topology("/dev/fd/" + std::to_string(ends[0]), "1,2")), "1-2");
  close(ends[0]);
}

TEST(SavedTopology, NamesAFileThatCannotBeRead) {
  const auto unreadable = [](const char* file) {
    return case_message<UsageError>([&] { read_topology(file, std::nullopt); });
  };
  EXPECT_EQ(unreadable("no/such"),
            "no/such: cannot read the topology file: No such file or directory");
  EXPECT_EQ(unreadable("."), ".: cannot read the topology file: Is a directory");
  EXPECT_THAT(unreadable("/dev/zero"), StartsWith("/dev/zero: over 8 MiB"));
}

}  // namespace
}  // namespace muster
