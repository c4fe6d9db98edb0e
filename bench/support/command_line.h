// The command line of a benchmark program.
#ifndef STRIDEPACK_BENCH_SUPPORT_COMMAND_LINE_H_
#define STRIDEPACK_BENCH_SUPPORT_COMMAND_LINE_H_

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace spk::bench {

struct Option {
  const char* name;
  std::string default_value;
  const char* help;
};

struct CommandLine {
  // A whole number, which may end in K, M or G for that power of 1024.
  size_t Number(const std::string& name) const;

  std::map<std::string, std::string> options;
  std::vector<std::string> operands;
};

// Parses `--name value` options, calls `run` and returns the exit status. Prints `usage` for
// --help, and the message of an exception.
int Main(int argc, char** argv, const char* usage, const std::vector<Option>& options,
         void (*run)(const CommandLine&));

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_COMMAND_LINE_H_
