#include "support/support.hpp"

#include <TFile.h>

#include <ROOT/RNTupleReader.hxx>
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "support/classes.hpp"
#include "support/faults.hpp"

namespace test {

std::string ErrorOf(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void WriteFile(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::vector<std::string> ListFolder(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::unique_ptr<ROOT::RNTupleModel> EventModel() {
  auto model = ROOT::RNTupleModel::Create();
  model->MakeField<std::uint64_t>("id");
  model->MakeField<std::vector<float>>("values");
  return model;
}

std::vector<float> ValuesOf(std::uint64_t id) {
  std::vector<float> values(id % 7);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(((id * 7919) + (i * 104729)) % 1000003) / 8;
  return values;
}

void FillEvents(sheaf::Writer& writer, std::uint64_t first, std::uint64_t count, bool hasValues) {
  const auto entry = writer.CreateEntry();
  const auto id = entry->GetPtr<std::uint64_t>("id");
  const auto values = entry->GetPtr<std::vector<float>>("values");
  for (*id = first; *id < first + count; ++*id) {
    if (hasValues) *values = ValuesOf(*id);
    writer.Fill(*entry);
  }
}

Ids ReadIds(const std::string& path, const std::string& dataset) {
  const auto reader = ROOT::RNTupleReader::Open(dataset, path);
  auto id = reader->GetView<std::uint64_t>("id");
  auto values = reader->GetView<std::vector<float>>("values");
  Ids ids;
  std::size_t wrong = 0;
  for (const auto index : reader->GetEntryRange())
    wrong += values(index) == ValuesOf(ids.emplace_back(id(index))) ? 0 : 1;
  EXPECT_EQ(wrong, 0) << "events of " << path << " have other values than were written";
  return ids;
}

Ids Sequence(std::uint64_t first, std::uint64_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

Ids Sorted(Ids ids) {
  std::ranges::sort(ids);
  return ids;
}

std::unique_ptr<ROOT::RNTupleModel> DrawingModel() {
  auto model = ROOT::RNTupleModel::Create();
  model->AddField(std::make_unique<ROOT::RStreamerField>("drawing", "TestDrawing"));
  return model;
}

void FillCircle(sheaf::Writer& writer, double radius) {
  auto circle = std::make_unique<TestCircle>();
  circle->radius = radius;
  const auto entry = writer.CreateEntry();
  entry->GetPtr<TestDrawing>("drawing")->shape = std::move(circle);
  writer.Fill(*entry);
}

double ReadCircle(const std::string& path, const std::string& dataset) {
  const auto reader = ROOT::RNTupleReader::Open(dataset, path);
  std::string described;
  for (const auto& info : reader->GetDescriptor().GetExtraTypeInfoIterable()) described += info.GetContent();
  EXPECT_THAT(described, HasSubstr("TestCircle"));
  const std::unique_ptr<TFile> file(TFile::Open(path.c_str()));
  EXPECT_NE(file->GetStreamerInfoCache()->FindObject("TestCircle"), nullptr);

  reader->LoadEntry(0);
  const auto drawing = reader->GetModel().GetDefaultEntry().GetPtr<TestDrawing>("drawing");
  return dynamic_cast<const TestCircle&>(*drawing->shape).radius;
}

std::filesystem::path MakeFolder() {
  const char* parent = std::getenv("SHEAF_TEST_DIR");
  std::string name = (parent != nullptr ? parent : std::filesystem::temp_directory_path()) / "sheaf-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  return name;
}

InFolder::~InFolder() {
  faults::Set("");
  std::filesystem::remove_all(folder);
}

}  // namespace test
