// Keeps the code on the pages equal to code that is compiled.
//
// A page puts `<!-- snippet: PATH#NAME -->` on the line before a fenced block. The block must then
// equal the lines of PATH between the comments [NAME] and [end], or, without #NAME, all of PATH.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

namespace spk::docs {
namespace {

namespace fs = std::filesystem;

// Returns what lies between `prefix` and `suffix` if `line` has both, and otherwise "".
std::string Between(const std::string& line, const std::string& prefix, const std::string& suffix) {
  const size_t frame = prefix.size() + suffix.size();
  const bool framed = line.size() > frame && line.compare(0, prefix.size(), prefix) == 0 &&
                      line.compare(line.size() - suffix.size(), suffix.size(), suffix) == 0;
  return framed ? line.substr(prefix.size(), line.size() - frame) : "";
}

std::string RegionName(const std::string& line) { return Between(line, "/* [", "] */"); }

std::ifstream Open(const std::string& path) {
  std::ifstream file(fs::path(SPK_SOURCE_DIR) / path);
  EXPECT_TRUE(file.is_open()) << "cannot read " << path;
  return file;
}

std::vector<std::string> FilesIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : fs::directory_iterator(fs::path(SPK_SOURCE_DIR) / folder)) {
    paths.push_back(folder + "/" + entry.path().filename().string());
  }
  return paths;
}

// Consumes the line `last` too.
std::string ReadUntil(std::istream& file, const std::string& last) {
  std::string text;
  for (std::string line; std::getline(file, line) && line != last;) {
    text += line + "\n";
  }
  return text;
}

std::string SourceOf(const std::string& reference) {
  const size_t hash = reference.find('#');
  std::ifstream file = Open(reference.substr(0, hash));
  if (hash != std::string::npos) {
    ReadUntil(file, "/* [" + reference.substr(hash + 1) + "] */");
  }
  return ReadUntil(file, "/* [end] */");
}

struct Block {
  std::string page;
  std::string reference;  // Empty if the block names no source.
  std::string text;
};

// The blocks that are C, or name a source, in the README and under docs/.
std::vector<Block> ReadBlocks() {
  std::vector<std::string> pages = FilesIn("docs");
  pages.emplace_back("README.md");
  std::vector<Block> blocks;
  for (const std::string& page : pages) {
    if (fs::path(page).extension() != ".md") {
      continue;
    }
    std::ifstream file = Open(page);
    std::string reference;
    for (std::string line; std::getline(file, line);) {
      if (line == "```c" || !reference.empty()) {
        blocks.push_back({page, reference, ReadUntil(file, "```")});
      }
      reference = Between(line, "<!-- snippet: ", " -->");
    }
  }
  return blocks;
}

TEST(Pages, ShowTheCodeThatIsCompiled) {
  const std::set<std::string> fully_tested = {"docs/convert.md",  "docs/graph.md",
                                              "docs/indexing.md", "docs/operators.md",
                                              "docs/porting.md",  "docs/views.md"};
  for (const Block& block : ReadBlocks()) {
    if (block.reference.empty()) {
      EXPECT_EQ(fully_tested.count(block.page), 0U) << block.page << " has untested code:\n"
                                                    << block.text;
    } else {
      EXPECT_FALSE(block.text.empty()) << block.page << ": " << block.reference;
      EXPECT_EQ(block.text, SourceOf(block.reference)) << block.page << ": " << block.reference;
    }
  }
}

TEST(Pages, ShowEverySnippet) {
  std::set<std::string> shown;
  for (const Block& block : ReadBlocks()) {
    shown.insert(block.reference);
  }
  size_t snippets = 0;
  for (const std::string& path : FilesIn("test/docs")) {
    const std::string prefix = path + "#";
    std::ifstream file = Open(path);
    for (std::string line; std::getline(file, line);) {
      const std::string name = RegionName(line);
      if (!name.empty() && name != "end") {
        ++snippets;
        EXPECT_EQ(shown.count(prefix + name), 1U) << "no page shows " << prefix << name;
      }
    }
  }
  EXPECT_GT(snippets, 0U);
}

}  // namespace
}  // namespace spk::docs
