#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ROOT/RNTupleModel.hxx>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/file.hpp"

namespace test {

using Ids = std::vector<std::uint64_t>;
using testing::AllOf;
using testing::HasSubstr;

/// The message of what `step` throws; "no error" if it throws nothing.
std::string ErrorOf(const std::function<void()>& step);

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, const std::string& bytes);
std::vector<std::string> ListFolder(const std::filesystem::path& folder);

/// "id", and "values": id % 7 floats that follow from it.
std::unique_ptr<ROOT::RNTupleModel> EventModel();
std::vector<float> ValuesOf(std::uint64_t id);
/// Fills the events [first, first + count).
void FillEvents(sheaf::Writer& writer, std::uint64_t first, std::uint64_t count, bool hasValues = true);
/// The ids in entry order, read with ROOT. Fails the test if an event's values are not those of its id.
Ids ReadIds(const std::string& path, const std::string& dataset = "Events");
Ids Sequence(std::uint64_t first, std::uint64_t count);
Ids Sorted(Ids ids);

/// A TestDrawing in a streamer field.
std::unique_ptr<ROOT::RNTupleModel> DrawingModel();
void FillCircle(sheaf::Writer& writer, double radius);
/// Reads the first entry with ROOT. Fails the test unless footer and file both describe TestCircle.
double ReadCircle(const std::string& path, const std::string& dataset);

/// A new empty folder, under SHEAF_TEST_DIR if that is set.
std::filesystem::path MakeFolder();

/// Gives each test a folder of its own.
class InFolder : public testing::Test {
 protected:
  ~InFolder() override;

  std::filesystem::path folder = MakeFolder();
  std::string path = folder / "out.root";
};

}  // namespace test
