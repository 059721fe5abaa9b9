#include "workloads/common/survey.hpp"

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

Survey SurveyInputs(const Group& group, std::size_t inputs,
                    const std::function<std::vector<Bytes>(std::size_t)>& look) {
  SurveyEncoder mine;
  group.Together([&] {
    const auto start = [&](std::size_t rank) { return inputs * rank / group.Size(); };
    for (std::size_t i = start(group.Rank()); i < start(group.Rank() + 1); ++i) mine.Add(look(i));
  });
  SurveyEncoder all;
  group.Gather(mine.Encode(), [&](ByteView bytes) { all.Add(DecodeSurvey(bytes)); });
  return DecodeSurvey(group.Broadcast(all.Encode()));
}

}  // namespace sheaf::workloads
