// What the stand-in stores, and the rules for keys, descriptors and scatter-gather lists.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>

#include "sheaf/base/bytes.hpp"
#include "stand_in.hpp"

namespace stand_in {
namespace {

namespace fs = std::filesystem;

class Lock {
 public:
  explicit Lock(const fs::path& container) : fd_(open(container.c_str(), O_RDONLY | O_CLOEXEC)) {
    Require(fd_ >= 0, DER_NO_HDL);
    flock(fd_, LOCK_EX);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { close(fd_); }

 private:
  int fd_;
};

void Replace(const fs::path& container, const fs::path& path, std::string_view bytes) {
  std::ofstream file(container / "next", std::ios::binary);
  file << bytes;
  file.close();
  Require(file.good(), DER_IO);
  fs::create_directories(path.parent_path());
  fs::rename(container / "next", path);
}

struct Value {
  daos_iod_type_t type = DAOS_IOD_SINGLE;
  std::string bytes;
};

/// A distribution key's file.
struct Record {
  std::string dkey;
  std::map<std::string, Value> values;
};

Record Load(const fs::path& path) {
  Record record;
  std::ifstream file(path, std::ios::binary);
  if (!file) return record;
  std::string bytes(fs::file_size(path), '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  sheaf::Decoder decoder(bytes);
  record.dkey = decoder.Blob();
  while (!decoder.AtEnd()) {
    Value& value = record.values[std::string(decoder.Blob())];
    value.type = static_cast<daos_iod_type_t>(decoder.U8());
    value.bytes = decoder.Blob();
  }
  return record;
}

void Save(const fs::path& container, const fs::path& path, const Record& record) {
  if (record.values.empty()) {
    std::error_code notEmpty;
    fs::remove(path);
    fs::remove(path.parent_path(), notEmpty);
    return;
  }
  sheaf::Encoder encoder;
  encoder.Blob(record.dkey);
  for (const auto& [akey, value] : record.values) encoder.Blob(akey).U8(value.type).Blob(value.bytes);
  Replace(container, path, encoder.View());
}

/// FNV-1a. It names the files of a fixture, so it must not depend on the standard library.
std::uint64_t Hash(const std::string& key) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : key) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string Text(const d_iov_t& iov) { return {static_cast<const char*>(iov.iov_buf), iov.iov_len}; }
std::span<d_iov_t> Pieces(const d_sg_list_t& list) { return {list.sg_iovs, list.sg_nr}; }
std::span<daos_recx_t> Extents(const daos_iod_t& descriptor) { return {descriptor.iod_recxs, descriptor.iod_nr}; }

/// Returns how many bytes the descriptor asks for.
std::uint64_t CheckDescriptor(const daos_iod_t& descriptor) {
  if (descriptor.iod_type == DAOS_IOD_SINGLE) {
    Require(descriptor.iod_nr == 1, DER_INVAL, "a single value has iod_nr 1");
    return descriptor.iod_size;
  }
  Require(descriptor.iod_type == DAOS_IOD_ARRAY, DER_INVAL, "a value is single or an array");
  Require(descriptor.iod_size == 1, DER_INVAL, "the stand-in has arrays of bytes only");
  Require(descriptor.iod_nr > 0 && descriptor.iod_recxs != nullptr, DER_INVAL, "an array has extents");
  std::vector<daos_recx_t> extents(Extents(descriptor).begin(), Extents(descriptor).end());
  std::ranges::sort(extents, {}, &daos_recx_t::rx_idx);
  std::uint64_t end = 0;
  std::uint64_t size = 0;
  for (const daos_recx_t& extent : extents) {
    Require(extent.rx_nr > 0 && extent.rx_idx >= end, DER_INVAL, "extents are not empty and do not overlap");
    Require((extent.rx_idx >> 63U) == 0, DER_INVAL, "an index's top bit is reserved");
    end = extent.rx_idx + extent.rx_nr;
    size += extent.rx_nr;
  }
  return size;
}

void Store(const daos_iod_t& descriptor, const d_sg_list_t& list, Value& value) {
  std::string given;
  for (const d_iov_t& piece : Pieces(list)) given.append(static_cast<const char*>(piece.iov_buf), piece.iov_len);
  if (descriptor.iod_type == DAOS_IOD_SINGLE) {
    value.bytes = given.substr(0, descriptor.iod_size);
    return;
  }
  // What lies outside the extents stays.
  std::size_t used = 0;
  for (const daos_recx_t& extent : Extents(descriptor)) {
    value.bytes.resize(std::max(value.bytes.size(), extent.rx_idx + extent.rx_nr));
    value.bytes.replace(extent.rx_idx, extent.rx_nr, given, used, extent.rx_nr);
    used += extent.rx_nr;
  }
}

/// Memory for what is not there stays as it was, and no error tells of it.
void Deliver(const std::string& stored, daos_iod_t& descriptor, d_sg_list_t& list) {
  std::string found;
  if (descriptor.iod_type == DAOS_IOD_SINGLE) {
    found = stored;
    descriptor.iod_size = found.size();
  } else {
    for (const daos_recx_t& extent : Extents(descriptor)) {
      if (extent.rx_idx < stored.size()) found.append(stored, extent.rx_idx, extent.rx_nr);
    }
    descriptor.iod_size = found.empty() ? 0 : 1;
  }
  std::string_view rest = found;
  for (list.sg_nr_out = 0; !rest.empty(); ++list.sg_nr_out) {
    Require(list.sg_nr_out < list.sg_nr, DER_REC2BIG);
    d_iov_t& piece = list.sg_iovs[list.sg_nr_out];
    piece.iov_len = rest.copy(static_cast<char*>(piece.iov_buf), piece.iov_buf_len);
    rest.remove_prefix(piece.iov_len);
  }
}

Value& Find(Record& record, const daos_iod_t& descriptor) {
  Value& value = record.values.try_emplace(Text(descriptor.iod_name), Value{descriptor.iod_type}).first->second;
  Require(value.type == descriptor.iod_type, DER_NO_PERM, "single values and arrays never share an akey");
  return value;
}

}  // namespace

std::uint64_t ReadNumber(const fs::path& path, std::uint64_t otherwise) {
  std::uint64_t number = 0;
  return std::ifstream(path) >> number ? number : otherwise;
}

std::uint64_t AllocateNumbers(const fs::path& container, std::uint64_t count) {
  const Lock lock(container);
  const std::uint64_t first = ReadNumber(container / "allocated", 0);
  Replace(container, container / "allocated", std::to_string(first + count + 31));
  return first;
}

StoredObject::StoredObject(fs::path container, daos_obj_id_t id)
    : container_(std::move(container)),
      folder_(container_ / "objects" / (std::to_string(id.hi) + "." + std::to_string(id.lo))),
      hasNumericKeys_(daos_obj_id2type(id) == DAOS_OT_MULTI_UINT64) {}

std::string StoredObject::Show(const daos_key_t* key) const {
  if (key == nullptr || key->iov_buf == nullptr) return "";
  std::string text = Text(*key);
  if (hasNumericKeys_ && text.size() == 8) return std::to_string(sheaf::LoadLittleEndian(text.data()));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
  return text;
}

std::string StoredObject::CheckKey(const daos_key_t* key) const {
  Require(key != nullptr && key->iov_buf != nullptr && key->iov_len > 0, DER_INVAL, "no key is empty");
  Require(!hasNumericKeys_ || key->iov_len == 8, DER_INVAL, "a numeric key has 8 bytes");
  return Text(*key);
}

void StoredObject::Check(const Transfer& transfer, bool isUpdate) const {
  Require(transfer.count > 0 && transfer.descriptors != nullptr && transfer.lists != nullptr, DER_INVAL,
          "a call has descriptors, and a list for each");
  // With tens of thousands, a DAOS server stops answering.
  Require(transfer.count <= 2048, DER_TIMEDOUT, "a call has a bounded number of descriptors");
  std::map<std::string, int> uses;
  for (unsigned i = 0; i < transfer.count; ++i) {
    Require(++uses[CheckKey(&transfer.descriptors[i].iod_name)] == 1, DER_NO_PERM, "a call names an akey once");
    std::uint64_t room = 0;
    for (const d_iov_t& piece : Pieces(transfer.lists[i])) {
      Require(piece.iov_buf != nullptr && piece.iov_len <= piece.iov_buf_len, DER_INVAL, "a piece lies in its buffer");
      room += isUpdate ? piece.iov_len : piece.iov_buf_len;
    }
    Require(CheckDescriptor(transfer.descriptors[i]) <= room, DER_REC2BIG, "a list is as long as its descriptor");
  }
}

fs::path StoredObject::FileOf(const std::string& dkey) const { return folder_ / std::to_string(Hash(dkey)); }

void StoredObject::Update(const Transfer& transfer, bool mustBeNew) const {
  const std::string dkey = CheckKey(transfer.dkey);
  Check(transfer, true);
  const Lock lock(container_);
  Record record = Load(FileOf(dkey));
  Require(!mustBeNew || record.values.empty(), DER_EXIST);
  record.dkey = dkey;
  for (unsigned i = 0; i < transfer.count; ++i) {
    Store(transfer.descriptors[i], transfer.lists[i], Find(record, transfer.descriptors[i]));
  }
  std::erase_if(record.values, [](const auto& entry) { return entry.second.bytes.empty(); });
  Save(container_, FileOf(dkey), record);
}

void StoredObject::Fetch(const Transfer& transfer) const {
  const std::string dkey = CheckKey(transfer.dkey);
  Check(transfer, false);
  const Lock lock(container_);
  Record record = Load(FileOf(dkey));
  for (unsigned i = 0; i < transfer.count; ++i) {
    Deliver(Find(record, transfer.descriptors[i]).bytes, transfer.descriptors[i], transfer.lists[i]);
  }
}

void StoredObject::Punch() const {
  const Lock lock(container_);
  fs::remove_all(folder_);
}

void StoredObject::PunchDkey(const daos_key_t* dkey) const {
  const Lock lock(container_);
  Save(container_, FileOf(CheckKey(dkey)), {});
}

void StoredObject::PunchAkey(const daos_key_t* dkey, const daos_key_t* akey) const {
  const Lock lock(container_);
  const fs::path file = FileOf(CheckKey(dkey));
  Record record = Load(file);
  record.values.erase(CheckKey(akey));
  Save(container_, file, record);
}

std::map<std::uint64_t, std::string> StoredObject::Keys(const daos_key_t* dkey) const {
  const Lock lock(container_);
  std::map<std::uint64_t, std::string> keys;
  if (dkey != nullptr) {
    for (const auto& [akey, value] : Load(FileOf(CheckKey(dkey))).values) keys[Hash(akey)] = akey;
  } else if (fs::exists(folder_)) {
    for (const fs::path& path : fs::directory_iterator(folder_)) {
      std::string head(8, '\0');
      std::ifstream file(path, std::ios::binary);
      file.read(head.data(), 8);
      std::string key(sheaf::Decoder(head).U64(), '\0');
      file.read(key.data(), static_cast<std::streamsize>(key.size()));
      keys[Hash(key)] = key;
    }
  }
  return keys;
}

}  // namespace stand_in
