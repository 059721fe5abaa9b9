#include "workloads/common/survey.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

namespace sheaf::workloads {
namespace {

Survey DecodeSurvey(ByteView bytes) {
  Survey survey;
  Decoder in(bytes);
  survey.texts.resize(in.U64());
  for (Bytes& text : survey.texts) text = in.Blob();
  while (!in.AtEnd()) {
    for (std::size_t& index : survey.answers.emplace_back(in.U64())) index = in.U64();
  }
  return survey;
}

class SurveyEncoder {
 public:
  void Add(const std::vector<Bytes>& answer) {
    answers_.U64(answer.size());
    for (const Bytes& text : answer) answers_.U64(IndexOf(text));
  }
  void Add(const Survey& survey) {
    std::vector<std::size_t> indices;
    indices.reserve(survey.texts.size());
    for (const Bytes& text : survey.texts) indices.push_back(IndexOf(text));
    for (const std::vector<std::size_t>& answer : survey.answers) {
      answers_.U64(answer.size());
      for (const std::size_t index : answer) answers_.U64(indices[index]);
    }
  }
  Bytes Encode() const { return Encoder().U64(indices_.size()).Raw(texts_.View()).Raw(answers_.View()).Take(); }

 private:
  std::size_t IndexOf(const Bytes& text) {
    const auto [known, isNew] = indices_.try_emplace(text, indices_.size());
    if (isNew) texts_.Blob(text);
    return known->second;
  }

  std::map<Bytes, std::size_t> indices_;
  Encoder texts_;
  Encoder answers_;
};

}  // namespace

Survey SurveyInputs(const Group& group, int threads, std::size_t inputs,
                    const std::function<std::vector<Bytes>(std::size_t)>& look) {
  SurveyEncoder mine;
  group.Together([&] {
    const auto start = [&](std::size_t rank) { return inputs * rank / group.Size(); };
    const std::size_t first = start(group.Rank());
    const std::size_t count = start(group.Rank() + 1) - first;
    const std::size_t parts = std::min<std::size_t>(threads, count);
    std::atomic<std::size_t> failed = parts;  // Earlier parts go on, so that the error is that of the first bad input.
    const auto survey = [&](std::size_t part) {
      SurveyEncoder found;
      try {
        for (std::size_t i = count * part / parts; i < count * (part + 1) / parts && part < failed; ++i) {
          found.Add(look(first + i));
        }
      } catch (...) {
        failed = part;
        throw;
      }
      return found.Encode();
    };
    std::vector<std::future<Bytes>> surveys;
    for (std::size_t part = 0; part < parts; ++part) {
      surveys.push_back(std::async(part == 0 ? std::launch::deferred : std::launch::async, survey, part));
    }
    for (std::future<Bytes>& found : surveys) mine.Add(DecodeSurvey(found.get()));
  });
  SurveyEncoder all;
  group.Gather(mine.Encode(), [&](ByteView bytes) { all.Add(DecodeSurvey(bytes)); });
  return DecodeSurvey(group.Broadcast(all.Encode()));
}

}  // namespace sheaf::workloads
