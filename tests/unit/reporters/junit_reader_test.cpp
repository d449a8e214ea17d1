#include "reporters/junit/reader.hpp"

#include <gmock/gmock.h>

#include "reporters/files.hpp"
#include "reporters/junit/values.hpp"
#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string suite_with(const std::string& attributes, const std::string& children = "") {
  return "<testsuite name='suite'><testcase classname='c' name='n' " + attributes + ">" + children +
         "</testcase></testsuite>";
}

RankResult read(const std::string& attributes, const std::string& children = "") {
  return parse_junit(suite_with(attributes, children)).cases.at(0).result;
}

Note note_in(const std::string& children) { return read("", children).notes.at(0); }

std::vector<std::string> cases_in(const std::string& xml) {
  std::vector<std::string> found;
  for (const RankCase& entry : parse_junit(xml).cases) {
    found.push_back(entry.info.id.name + " " + std::string(name_of(entry.result.outcome)));
  }
  return found;
}

std::string nested(int levels) {
  std::string xml;
  for (int i = 1; i < levels; ++i) xml += "<testsuite>";
  xml += "<testcase name='deep'/>";
  for (int i = 1; i < levels; ++i) xml += "</testsuite>";
  return xml;
}

/// From Latin-1, whose bytes are the code points.
std::string widened(const std::string& latin1, std::size_t width, bool big_endian) {
  std::string bytes(latin1.size() * width, '\0');
  for (std::size_t i = 0; i < latin1.size(); ++i) {
    bytes[i * width + (big_endian ? width - 1 : 0)] = latin1[i];
  }
  return bytes;
}

TEST(JunitReader, FindsSkipsThatAreOnlyAnAttribute) {
  for (const char* disabled : {"status='notrun'", "status='disabled'", "result='suppressed'"}) {
    EXPECT_EQ(read(disabled).outcome, skipped) << disabled;
    EXPECT_TRUE(read(disabled).excused) << disabled;
  }
  EXPECT_EQ(read("result='skipped'").outcome, skipped);
  EXPECT_FALSE(read("result='skipped'").excused);
}

TEST(JunitReader, ATestThatAnEnvironmentKeptFromStartingDidNotPass) {
  EXPECT_EQ(read("result='completed' timestamp='1970-01-01T01:00:00.000'").outcome, skipped);
  EXPECT_EQ(read("result='completed' timestamp='1969-12-31T16:00:00.000'").outcome, skipped);
  EXPECT_EQ(read("result='completed' timestamp='2025-01-01T00:00:00.000'").outcome, passed);
}

TEST(JunitReader, TellsCTestsSkipsFromTestsThatItCouldNotStart) {
  const auto from_ctest = [](const std::string& reason) {
    return parse_junit("<testsuite><testcase name='t' classname='t' status='notrun'><skipped " +
                       ("message='" + reason) + "'/><system-out>4 slots</system-out>" +
                       "</testcase></testsuite>")
        .cases.at(0)
        .result;
  };
  for (const char* reason : {"SKIP_RETURN_CODE=77", "SKIP_REGULAR_EXPRESSION_MATCHED"}) {
    EXPECT_EQ(from_ctest(reason).outcome, skipped) << reason;
    EXPECT_FALSE(from_ctest(reason).excused) << reason;
  }
  for (const char* reason :
       {"Unable to find executable", "Insufficient resources", "Missing Configuration"}) {
    EXPECT_EQ(from_ctest(reason).outcome, not_run) << reason;
    EXPECT_THAT(from_ctest(reason).notes.at(1).text, HasSubstr("4 slots")) << reason;
  }
  EXPECT_EQ(read("status='notrun'", "<skipped message='no GPU'/>").outcome, skipped);
}

TEST(JunitReader, ATestThatDidNotFinishDidNotPass) {
  EXPECT_THAT(cases_in("<testsuite name='pytest'><testcase classname='c' name='n' time='0.1'/>"
                       "<testcase time='0.000'/></testsuite>"),
              ElementsAre("c.n passed", "pytest not_run"));
  EXPECT_EQ(read("status='run' result='interrupted'").outcome, not_run);
  EXPECT_EQ(read("status='notrun' result='cancelled'").outcome, not_run);
  EXPECT_FALSE(read("status='notrun' result='cancelled'").excused);
}

TEST(JunitReader, GoogleTestsListingIsNoPass) {
  EXPECT_THAT(cases_in("<testsuites tests='1' name='AllTests'><testsuite name='S' tests='1'>"
                       "<testcase name='t' file='a.cc' line='3'/></testsuite></testsuites>"),
              ElementsAre("t not_run"));
}

TEST(JunitReader, AFailureOutweighsEverythingElse) {
  EXPECT_EQ(read("", "<skipped/><failure/>").outcome, failed);
  EXPECT_EQ(read("status='notrun'", "<error type='skipped'/>").outcome, failed);
  for (const char* word : {"status='fail'", "status='FAILED'", "result='Timeout'"}) {
    EXPECT_EQ(read(word).outcome, failed) << word;
  }
}

TEST(JunitReader, ReadsRetries) {
  const std::string tries = "<flakyError><stackTrace>boom</stackTrace></flakyError><flakyFailure/>";
  EXPECT_EQ(read("", tries).outcome, flaky);
  EXPECT_EQ(read("", tries).earlier.at(0).notes.at(0).text, "failed: boom");
  EXPECT_EQ(read("", "<failure/><rerunFailure/>").outcome, failed);
}

TEST(JunitReader, FindsCasesAndErrorsAtAnyLevelAndNamesThem) {
  EXPECT_THAT(cases_in("<testsuites tests='99'><testcase name='top'/><testsuite name='outer'>"
                       "<testsuite name='inner'><error/></testsuite>"
                       "<group><testcase classname='c' name='n'/></group>"
                       "<testcase classname='' name=''><failure/></testcase>"
                       "</testsuite></testsuites>"),
              ElementsAre("top passed", "inner failed", "c.n passed", "outer failed"));
}

TEST(JunitReader, KeepsFileLineAndProperties) {
  const RankCase entry =
      parse_junit(suite_with("file='a.py' line='7' old='1'",
                             "<properties><property name='new' value='2'/></properties>"))
          .cases.at(0);
  EXPECT_EQ(entry.info.file, "a.py");
  EXPECT_EQ(entry.info.line, 7);
  EXPECT_THAT(entry.result.properties, ElementsAre(Pair("new", "2"), Pair("old", "1")));
}

TEST(JunitReader, TellsEachFailureOnceWithItsPlace) {
  EXPECT_TRUE(note_in("<failure message='a.cc:7&#10;why'><![CDATA[a.cc:7\nwhy]]></failure>") ==
              (Note{"a.cc", 7, "why"}));
  EXPECT_TRUE(note_in("<failure file='b.cc' line='8'>why</failure>") == (Note{"b.cc", 8, "why"}));
  EXPECT_EQ(note_in("<error message='short'>long</error>").text, "failed: short\nlong");
  EXPECT_EQ(note_in("<error>refused at a.b:80</error>").text, "failed: refused at a.b:80");
  EXPECT_EQ(note_in("<failure/><system-out>log</system-out>").text, "printed:\nlog");
}

TEST(JunitReader, FindsThePlaceThatAStoryNames) {
  for (const auto& [story, place] :
       {std::pair{"f(1)\n\nt.py:10: \n_ _ _\nE  assert 1 == 2\n\nt.py:7: AssertionError", "t.py:7"},
        {"t.py:10: in test\n  f()\n/lib/site-packages/x.py:3: in f\nE  no", "t.py:10"},
        {"FAILED:\n  REQUIRE( v == 1 )\nat src/a.cpp:19", "src/a.cpp:19"},
        {"thread 't' panicked at tests/a.rs:19:5:\nleft: 4", "tests/a.rs:19"}}) {
    const Note note = note_in("<failure>" + std::string(story) + "</failure>");
    EXPECT_EQ(note.file + ":" + std::to_string(note.line), place);
    EXPECT_EQ(note.text, story);
  }
  EXPECT_TRUE(note_in("<skipped message='no GPU'>t.py:12: no GPU</skipped>") ==
              (Note{"t.py", 12, "no GPU"}));
  EXPECT_EQ(note_in("<error>10.0.0.1:80: refused</error>").file, "");
}

TEST(JunitReader, KeepsTextAroundReferencesThatXmlForbids) {
  EXPECT_EQ(note_in("<failure>&lt;&#0;&#x110000;&nbsp;&#; & &#x41;&#66;</failure>").text,
            "failed: <&#0;&#x110000;&nbsp;&#; & AB");
  EXPECT_EQ(note_in("<failure><![CDATA[&x <?p?> <!ENTITY]]></failure>").text,
            "failed: &x <?p?> <!ENTITY");
}

TEST(JunitReader, PassesOverInstructionsAndComments) {
  EXPECT_THAT(cases_in("<?xml version='1.0'?><!-- <? --><?xml-stylesheet href='a'?><testsuite>"
                       "<?p <failure/>?><testcase name='a'/></testsuite><?p?><!-- end -->"),
              ElementsAre("a passed"));
}

TEST(JunitReader, RefusesAFileThatWasWrittenOverALongerOne) {
  const std::string shorter = "<testsuite><testcase name='a'/></testsuite>";
  const std::string rest = "e></testcase><testcase name='b'><failure/></testcase></testsuite>";
  for (std::size_t start = 0; start < rest.size(); ++start) {
    EXPECT_NE(parse_junit(shorter + rest.substr(start)).unreadable, "") << rest.substr(start);
  }
}

TEST(JunitReader, KeepsAFailureWithBadBytes) {
  EXPECT_EQ(note_in("<failure>a\xFF" + std::string(1, '\0') + "z</failure>").text,
            "failed: a\xFF\\x00z");
}

TEST(JunitReader, ReadsTimesAsToolsWriteThem) {
  for (const auto& [text, seconds] : {std::pair{"0.", 0.0},
                                      {"2,503.5", 2503.5},
                                      {"1,234", 1234},
                                      {"0,250", 0.25},
                                      {"1,5", 1.5},
                                      {"1.234,5", 1234.5},
                                      {" 1e1 ", 10},
                                      {"nan", 0},
                                      {"-1", 0},
                                      {"", 0}}) {
    EXPECT_EQ(seconds_in(text).count(), seconds) << text;
  }
}

std::string declaring(const std::string& encoding, const std::string& name) {
  return "<?xml version='1.0' encoding='" + encoding + "'?><testsuite><testcase name='" + name +
         "'/></testsuite>";
}

TEST(JunitReader, ReadsMarkedAndDeclaredEncodings) {
  const std::string wide = declaring("UTF-16", "\xE9");
  for (const std::string& bytes :
       {declaring("utf-8", "\xC3\xA9"), declaring("iso-8859-1", "\xE9"),
        declaring("windows-1252", "\xE9"), declaring("latin-1", "\xE9"),
        "\xEF\xBB\xBF" + declaring("iso-8859-1", "\xC3\xA9"), "\xFF\xFE" + widened(wide, 2, false),
        "\xFE\xFF" + widened(wide, 2, true),
        std::string("\0\0\xFE\xFF", 4) + widened(wide, 4, true)}) {
    EXPECT_THAT(cases_in(bytes), ElementsAre("\xC3\xA9 passed"));
  }
}

TEST(JunitReader, RefusesToGuessAnEncoding) {
  const std::string wide = declaring("UTF-16", "\xE9");
  for (const auto& [bytes, cause] :
       {std::pair{widened(wide, 2, false), "without a byte order mark"},
        {widened(wide, 4, true), "without a byte order mark"},
        {declaring("utf-16", "\xC3\xA9"), "utf-16"},
        {declaring("utf-16", "\xC3\xA9_"), "utf-16"},
        {declaring("UCS-2", "\xC3\xA9"), "UCS-2"},
        {declaring("US-ASCII", "\xC3\xA9"), "not valid US-ASCII"},
        {declaring("windows-1252", "\x81"), "not valid windows-1252"},
        {declaring("runes", "a"), "runes, is unknown"}}) {
    EXPECT_THAT(parse_junit(bytes).unreadable,
                testing::AllOf(HasSubstr(cause), HasSubstr("save it as UTF-8")));
  }
  // <?xml encoding="IBM500"?><testsuite/>
  EXPECT_EQ(
      parse_junit("\x4C\x6F\xA7\x94\x93\x40\x85\x95\x83\x96\x84\x89\x95\x87\x7E\x7F\xC9\xC2"
                  "\xD4\xF5\xF0\xF0\x7F\x6F\x6E\x4C\xA3\x85\xA2\xA3\xA2\xA4\x89\xA3\x85\x61\x6E")
          .unreadable,
      "it is not XML");
}

TEST(JunitReader, RefusesEveryTruncationOfUtf16) {
  const std::string xml = "\xFF\xFE" + widened(declaring("UTF-16", "a"), 2, false);
  for (std::size_t size = 0; size < xml.size(); ++size)
    EXPECT_NE(parse_junit(xml.substr(0, size)).unreadable, "") << size;
}

TEST(JunitReader, RefusesEveryTruncation) {
  const std::string xml = "<?xml version='1.0'?><testsuites>" + suite_with("") +
                          suite_with("", "<failure><![CDATA[x]]></failure>") + "</testsuites>";
  for (std::size_t size = 0; size < xml.size(); ++size) {
    EXPECT_NE(parse_junit(xml.substr(0, size)).unreadable, "") << xml.substr(0, size);
  }
  EXPECT_EQ(parse_junit(xml).unreadable, "");
}

TEST(JunitReader, SaysWhyItRefuses) {
  EXPECT_EQ(parse_junit(" \n").unreadable, "it is empty");
  EXPECT_EQ(parse_junit("{}").unreadable, "it is not XML");
  EXPECT_THAT(parse_junit("<html/>").unreadable, HasSubstr("<html>"));
  EXPECT_THAT(parse_junit("<testsuite/><testsuite/>").unreadable, HasSubstr("several root"));
  EXPECT_THAT(parse_junit("<!DOCTYPE t [<!ENTITY a 'b'>]><testsuite>&a;</testsuite>").unreadable,
              HasSubstr("entities"));
}

TEST(JunitReader, LimitsDepth) {
  EXPECT_THAT(cases_in(nested(max_junit_depth)), ElementsAre("deep passed"));
  EXPECT_THAT(parse_junit(nested(max_junit_depth + 1)).unreadable, HasSubstr("64 levels"));
  EXPECT_THAT(parse_junit(nested(100000)).unreadable, HasSubstr("64 levels"));
}

TEST(JunitReader, NamesAFileThatItCannotRead) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "a.xml";
  EXPECT_EQ(read_junit(file).origin, file.string());
  EXPECT_THAT(read_junit(file).unreadable, HasSubstr("No such file"));
  EXPECT_THAT(read_junit(folder.path()).unreadable, HasSubstr("directory"));
  write_file(file, suite_with(""));
  EXPECT_EQ(read_junit(file).cases.size(), 1U);
  std::filesystem::resize_file(file, max_junit_bytes + 1);
  EXPECT_THAT(read_junit(file).unreadable, HasSubstr("256 MiB"));
}

}  // namespace
}  // namespace muster::samples
