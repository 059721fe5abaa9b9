#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

/// Gives the stand-in a fresh folder with the pool "pool" and its container "box", and a log.
class StandInFolder : public testing::Test {
 protected:
  StandInFolder() {
    std::string pattern = testing::TempDir() + "sheaf-daos-XXXXXX";
    folder = mkdtemp(pattern.data());
    std::filesystem::create_directories(folder / "pool/box");
    setenv("SHEAF_DAOS_STAND_IN_DIR", folder.c_str(), 1);
    setenv("SHEAF_DAOS_STAND_IN_LOG", (folder / "log").c_str(), 1);
    Inject("");
  }
  ~StandInFolder() override { std::filesystem::remove_all(folder); }

  static void Inject(const std::string& rule) { setenv("SHEAF_DAOS_STAND_IN_FAULT", rule.c_str(), 1); }
  void Set(const std::string& file, std::uint64_t number) const { std::ofstream(folder / file) << number; }

  /// How many lines of the log contain the text.
  int Logged(const std::string& text) const {
    std::ifstream log(folder / "log");
    int count = 0;
    for (std::string line; std::getline(log, line);) count += line.find(text) != std::string::npos ? 1 : 0;
    return count;
  }

  std::filesystem::path folder;
};
