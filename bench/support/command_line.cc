#include "bench/support/command_line.h"

#include <getopt.h>

#include <charconv>
#include <cstdio>
#include <stdexcept>

namespace spk::bench {

size_t CommandLine::Number(const std::string& name) const {
  const std::map<std::string, int> shifts = {{"", 0}, {"K", 10}, {"M", 20}, {"G", 30}};
  const std::string& text = options.at(name);
  size_t value = 0;
  const auto [suffix, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || shifts.count(suffix) == 0) {
    throw std::runtime_error("--" + name + " is '" + text + "', but must be a whole number");
  }
  return value << shifts.at(suffix);
}

int Main(int argc, char** argv, const char* usage, const std::vector<Option>& options,
         void (*run)(const CommandLine&)) {
  CommandLine line;
  std::vector<option> table;
  for (const Option& entry : options) {
    table.push_back({entry.name, required_argument, nullptr, 0});
    line.options[entry.name] = entry.default_value;
  }
  table.push_back({"help", no_argument, nullptr, 'h'});
  table.push_back({});

  for (int index = 0, code = 0; (code = getopt_long(argc, argv, "h", table.data(), &index)) >= 0;) {
    if (code == 0) {
      line.options[table[index].name] = optarg;
      continue;
    }
    std::printf("%s\n\n", usage);
    for (const Option& entry : options) {
      std::printf("  --%-10s %s [%s]\n", entry.name, entry.help, entry.default_value.c_str());
    }
    return code == 'h' ? 0 : 2;
  }
  line.operands.assign(argv + optind, argv + argc);

  try {
    run(line);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace spk::bench
