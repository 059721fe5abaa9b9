// Reads files with unmodified ROOT, for the Python tests.
#include <TFile.h>
#include <TLeaf.h>
#include <TRedirectOutputGuard.h>
#include <TTree.h>

#include <ROOT/RNTupleReader.hxx>
#include <sstream>

void WriteMap(const std::string& path, const std::string& listing) {
  TFile file(path.c_str());
  const TRedirectOutputGuard redirect(listing.c_str(), "w");
  file.Map();
}

std::unique_ptr<ROOT::RNTupleReader> OpenWithoutDictionaries(const std::string& path, const std::string& name) {
  ROOT::RNTupleDescriptor::RCreateModelOptions options;
  options.SetEmulateUnknownTypes(true);
  options.SetForwardCompatible(true);
  return ROOT::RNTupleReader::Open(options, name, path);
}

/// Every value of a dataset, as a JSON array of entries.
std::string DumpNTuple(const std::string& path, const std::string& name) {
  const auto reader = OpenWithoutDictionaries(path, name);
  std::ostringstream text;
  text.precision(17);
  text << "[";
  for (const auto entry : reader->GetEntryRange()) reader->Show(entry, text << (entry > 0 ? "," : ""));
  return text.str() + "]";
}

template <typename Signed>
void AppendInteger(const std::string& type, const void* memory, std::ostream& text) {
  const std::string name = "int" + std::to_string(8 * sizeof(Signed)) + "_t";
  if (type == "std::" + name) text << +*static_cast<const Signed*>(memory) << ';';
  if (type == "std::u" + name) text << +*static_cast<const std::make_unsigned_t<Signed>*>(memory) << ';';
}

void AppendLeaves(const ROOT::RFieldBase::RValue& value, std::ostream& text) {
  const std::string& type = value.GetField().GetTypeName();
  const void* memory = value.GetPtr<void>().get();
  if (type == "std::string") text << *static_cast<const std::string*>(memory) << ';';
  if (type == "bool") text << *static_cast<const bool*>(memory) << ';';
  AppendInteger<std::int8_t>(type, memory, text);
  AppendInteger<std::int16_t>(type, memory, text);
  AppendInteger<std::int32_t>(type, memory, text);
  AppendInteger<std::int64_t>(type, memory, text);
  if (type == "float") text << *static_cast<const float*>(memory) << ';';
  if (type == "double") text << *static_cast<const double*>(memory) << ';';
  if (type.rfind("std::variant<", 0) == 0) {  // ROOT does not split it. Its index follows its largest alternative.
    auto alternatives = const_cast<ROOT::RFieldBase&>(value.GetField()).GetMutableSubfields();
    std::size_t largest = 0;
    for (const auto* field : alternatives) largest = std::max(largest, field->GetValueSize());
    AppendLeaves(alternatives.at(static_cast<const char*>(memory)[largest])->BindValue(value.GetPtr<void>()), text);
  }
  for (const auto& item : value.GetField().SplitValue(value)) AppendLeaves(item, text);
}

/// The numbers and strings of a dataset in order, each before a semicolon. Show cannot print variants.
std::string ListLeaves(const std::string& path, const std::string& name) {
  const auto reader = ROOT::RNTupleReader::Open(name, path);
  std::ostringstream text;
  for (const auto entry : reader->GetEntryRange()) {
    reader->LoadEntry(entry);
    for (const auto& value : reader->GetModel().GetDefaultEntry()) AppendLeaves(value, text);
  }
  return text.str();
}

void AppendBytes(const ROOT::RFieldBase::RValue& value, std::string& bytes) {
  const ROOT::RFieldBase& field = value.GetField();
  const auto* memory = static_cast<const char*>(value.GetPtr<void>().get());
  if (field.GetTypeName() == "std::string") {
    bytes += *reinterpret_cast<const std::string*>(memory);
  } else if (field.GetConstSubfields().empty() && field.GetStructure() != ROOT::ENTupleStructure::kRecord &&
             field.GetStructure() != ROOT::ENTupleStructure::kStreamer) {
    bytes.append(memory, field.GetValueSize());
  } else {
    for (const auto& item : field.SplitValue(value)) AppendBytes(item, bytes);
  }
  bytes += ';';
}

/// For each top-level field, its name and a hash of the bytes of all its values. Show cannot print all types.
std::vector<std::string> HashNTuple(const std::string& path, const std::string& name, bool withClasses = true) {
  auto reader = OpenWithoutDictionaries(path, name);
  if (!withClasses) {
    auto model = ROOT::RNTupleModel::Create();
    for (const auto& field : reader->GetDescriptor().GetTopLevelFields()) {
      if (field.GetTypeName().find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos) continue;
      model->AddField(ROOT::RFieldBase::Create(field.GetFieldName(), field.GetTypeName()).Unwrap());
    }
    reader = ROOT::RNTupleReader::Open(std::move(model), name, path);
  }
  std::map<std::string, std::string> fields;
  for (const auto entry : reader->GetEntryRange()) {
    reader->LoadEntry(entry);
    for (const auto& value : reader->GetModel().GetDefaultEntry())
      AppendBytes(value, fields[value.GetField().GetFieldName()]);
  }
  std::vector<std::string> hashes;
  for (const auto& [field, bytes] : fields)
    hashes.push_back(field + " " + std::to_string(std::hash<std::string>()(bytes)));
  return hashes;
}

/// The values of the events [first, last) as id, size, values..., id, ...
std::vector<double> FlattenEvents(const std::string& path, const std::string& name, const std::string& idField,
                                  const std::string& valuesField, std::uint64_t first, std::uint64_t last) {
  const auto reader = ROOT::RNTupleReader::Open(name, path);
  auto id = reader->GetView<std::uint64_t>(idField);
  auto values = reader->GetView<std::vector<float>>(valuesField);
  std::vector<double> flat;
  for (std::uint64_t entry = first; entry < std::min(last, reader->GetNEntries()); ++entry) {
    flat.insert(flat.end(), {static_cast<double>(id(entry)), static_cast<double>(values(entry).size())});
    flat.insert(flat.end(), values(entry).begin(), values(entry).end());
  }
  return flat;
}

/// Every value of a tree of numbers and arrays, leaf by leaf within each entry.
std::vector<double> FlattenTree(const std::string& path, const std::string& name) {
  TFile file(path.c_str());
  auto* tree = file.Get<TTree>(name.c_str());
  std::vector<double> flat;
  for (Long64_t entry = 0; entry < tree->GetEntries(); ++entry) {
    tree->GetEntry(entry);
    for (auto* leaf : TRangeDynCast<TLeaf>(tree->GetListOfLeaves())) {
      for (int i = 0; i < leaf->GetLen(); ++i) flat.push_back(leaf->GetValue(i));
    }
  }
  return flat;
}

template <typename... Types>
void AppendNumbers(const ROOT::RFieldBase::RValue& value, std::vector<double>& flat) {
  const auto append = [&]<typename T>(T*) {
    if (value.GetField().GetTypeName() != ROOT::RField<T>::TypeName()) return false;
    flat.push_back(*static_cast<const T*>(value.GetPtr<void>().get()));
    return true;
  };
  if ((append(static_cast<Types*>(nullptr)) || ...)) return;
  for (const auto& item : value.GetField().SplitValue(value)) AppendNumbers<Types...>(item, flat);
}

/// The same for the copy of such a tree.
std::vector<double> FlattenNTuple(const std::string& path, const std::string& name) {
  const auto reader = ROOT::RNTupleReader::Open(name, path);
  std::vector<double> flat;
  for (const auto entry : reader->GetEntryRange()) {
    reader->LoadEntry(entry);
    for (const auto& value : reader->GetModel().GetDefaultEntry()) {
      AppendNumbers<float, bool, std::int32_t, std::uint8_t, std::uint32_t, std::uint64_t>(value, flat);
    }
  }
  return flat;
}
