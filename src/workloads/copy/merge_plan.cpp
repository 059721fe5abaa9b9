#include "workloads/copy/merge_plan.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "workloads/copy/input_outlines.hpp"
#include "workloads/copy/shares.hpp"

namespace sheaf::workloads {
namespace {

class MergePlanner {
 public:
  MergePlanner(const Team& team, const CopyJob& job)
      : team_(&team), job_(&job), given_(job.inputs.columns, job.drops, job.renames) {
    plan_.opener = TeamInputs(team.group, job.inputs.options, job.inputs.paths);
    found_ = OutlineInputs(team, job, given_, plan_, faults_);
  }

  MergePlan Plan() {
    const Group& group = team_->group;
    Survey fields;
    bool isRead = !job_->skipsBad;
    for (std::size_t known = std::string::npos; std::exchange(known, faults_.size()) != faults_.size();) {
      group.Together([&] { ChooseColumns(); });
      fields = SurveyFields();
      if (isRead || faults_.size() != known) continue;
      ReadAll();
      isRead = !job_->keepsCommon;  // Without a bad input, more columns may be common.
    }
    group.Together([&] { ReconcileFields(fields); });
    for (const auto& [input, reason] : faults_) {
      plan_.inputs[input].isSkipped = true;
      plan_.omissions.skipped.push_back({Redact(plan_.inputs[input].path), reason});
      Warn(Format("skipped '{}': {}", plan_.omissions.skipped.back().path, reason));
    }
    WarnOfLeftOut();
    for (const std::string& note : notes_) Warn(note);
    return std::move(plan_);
  }

 private:
  using Held = InputOutlines::Held;

  void Warn(const std::string& text) const {
    if (team_->group.IsRoot()) job_->options.onWarning ? job_->options.onWarning(text) : PrintWarning(text);
  }

  void ChooseColumns() {
    if (faults_.size() == plan_.inputs.size() && !job_->task)
      throw Error("no input is left: " + faults_.begin()->second);
    rules_ = given_;
    plan_.datasets.clear();
    plan_.omissions = {};
    notes_.clear();
    columns_.clear();
    emptied_.reset();
    hasBare_ = false;
    for (const auto& [input, reason] : faults_) found_.listings[input].clear();
    // A task may be empty, and then has nothing to hold the rules against.
    const auto hasContents = [&](std::size_t input) {
      return !faults_.contains(input) && (plan_.inputs[input].hasObjects || !found_.listings[input].empty());
    };
    if (job_->task && std::ranges::none_of(std::views::iota(std::size_t{0}, plan_.inputs.size()), hasContents)) return;
    const std::vector<std::string> names = ChooseDatasets(job_->inputs, found_.listings);
    if (names.size() > 1 && job_->inputs.datasets.empty() && given_.ChoosesAnywhere()) {
      throw UsageError(
          Format("there are several datasets; choose one of {} with --dataset, or start each pattern of "
                 "--columns with its dataset, as in '{}:PATTERN'",
                 ListNames(names), names.front()));
    }
    for (const std::string& name : names) AddDataset(name);
    std::map<std::string, std::string> oldNames;
    for (MergedDataset& dataset : plan_.datasets) {
      dataset.newName = rules_.value().Rename(dataset.name);
      if (const auto [other, isNew] = oldNames.try_emplace(dataset.newName, dataset.name); !isNew) {
        throw UsageError(
            Format("--rename: the datasets '{}' and '{}' would both be named '{}'; to merge them, rename "
                   "one in a copy of its own",
                   other->second, dataset.name, dataset.newName));
      }
    }
    CheckRules();
  }

  /// An input without entries has no say in the fields, unless none has any.
  std::vector<Held> HoldersOf(const std::string& name) const {
    std::vector<Held> holders = found_.datasets.at(name);
    std::erase_if(holders, [&](const Held& held) { return faults_.contains(held.input); });
    const auto rank = [&](const Held& held) {
      return std::pair(held.entries > 0, held.entries > 0 || !found_.outlines.at(held.outline).columns.empty());
    };
    const auto best = std::ranges::max(holders | std::views::transform(rank));
    std::erase_if(holders, [&](const Held& held) { return rank(held) != best; });
    return holders;
  }

  void AddDataset(const std::string& name) {
    std::set<std::size_t> distinct;
    for (const Held& held : found_.datasets.at(name)) distinct.insert(held.outline);
    std::set<std::string> clashing;
    for (const std::size_t outline : distinct) clashing.merge(FindClashing(found_.outlines.at(outline).columns));
    for (const Held& held : found_.datasets.at(name)) {
      if (held.entries > 0 || distinct.erase(held.outline) == 0) continue;
      rules_.value().Choose(name, found_.outlines.at(held.outline), clashing);  // No rule is a typo then.
    }
    MergedDataset dataset{.name = name};
    dataset.reshaping.hasUsualEncodings = job_->task.has_value();
    dataset.reshaping.isExact = true;
    dataset.reshaping.cutsClusters = job_->hasClusterSize;
    dataset.reshaping.cutsPages = job_->hasPageSize;
    dataset.reshaping.keepsClusters = job_->keepsClusters;
    std::map<std::size_t, std::size_t> choices;
    std::vector<const Outline*> outlines;
    for (const Held& held : HoldersOf(name)) {
      const auto [choice, isNew] = choices.try_emplace(held.outline, choices.size());
      if (isNew) {
        outlines.push_back(&found_.outlines.at(held.outline));
        dataset.choices.push_back(rules_.value().Choose(name, *outlines.back(), clashing));
      }
      dataset.parts.push_back({.input = held.input, .entries = held.entries, .choice = choice->second});
    }
    const bool isBare = outlines.front()->columns.empty() && dataset.parts.front().entries == 0;
    hasBare_ |= isBare;
    if (isBare && job_->task) return;  // Other tasks know its fields.
    columns_[name] = outlines.front()->columns;
    for (const auto& [branch, field] : SeparateNames(dataset.choices)) {
      notes_.insert(Format("'{}' of '{}' becomes the field '{}', as its usual name is taken; --rename gives it another",
                           branch, name, field));
    }
    if (job_->keepsCommon && outlines.size() > 1) KeepCommon(dataset, outlines);
    NoteTreeParts(dataset, outlines);
    if (!isBare && std::ranges::all_of(dataset.choices, [](const ColumnChoice& one) { return one.columns.empty(); })) {
      emptied_ = name;
    }
    for (std::size_t i = 0; i < outlines.size(); ++i) {
      ColumnChoice& choice = dataset.choices[i];
      if (!choice.columns.empty() || outlines[i]->columns.empty()) continue;
      choice.columns = {outlines[i]->columns.front()};  // Its entries count all the same.
      for (const std::string& column : outlines[i]->columns) choice.names[column].clear();
    }
    plan_.datasets.push_back(std::move(dataset));
  }

  /// By name and before they are opened, so that a column which cannot be converted is no obstacle.
  void KeepCommon(MergedDataset& dataset, const std::vector<const Outline*>& outlines) {
    std::map<std::string, std::set<std::size_t>> holders;
    for (std::size_t i = 0; i < outlines.size(); ++i) {
      ColumnChoice& choice = dataset.choices[i];
      std::erase_if(choice.columns,
                    [&](const auto& name) { return std::ranges::count(outlines[i]->carriers, name) > 0; });
      for (const std::string& column : choice.columns) holders[choice.NameOf(column)].insert(i);
    }
    std::erase_if(holders, [&](const auto& column) { return column.second.size() == outlines.size(); });
    for (ColumnChoice& choice : dataset.choices) {
      std::erase_if(choice.columns, [&](const std::string& column) { return holders.contains(choice.NameOf(column)); });
    }
    for (const std::string& name : std::views::keys(holders)) plan_.omissions.leftOut.push_back({dataset.name, name});
  }

  /// What a tree has and an RNTuple cannot: a weight and an index.
  void NoteTreeParts(MergedDataset& dataset, const std::vector<const Outline*>& outlines) {
    bool isWeighted = false;
    bool hasWeights = false;
    for (std::size_t i = 0; i < outlines.size(); ++i) {
      const ColumnChoice& choice = dataset.choices[i];
      isWeighted |= outlines[i]->weight != 1;
      hasWeights |=
          std::ranges::any_of(choice.columns, [&](const auto& one) { return choice.NameOf(one) == kWeightField; });
      if (!outlines[i]->hasIndex) continue;
      notes_.insert(Format("the index of '{}' is not copied, as an RNTuple stores none", dataset.name));
    }
    dataset.reshaping.hasWeight = !rules_.value().DropsWeight(dataset.name) && (isWeighted || hasWeights);
    if (!isWeighted || dataset.reshaping.hasWeight != true) return;
    if (job_->task && job_->options.schemas == "union") {
      throw Error(
          Format("'{}' has a weight, which --schemas union would make 0 in tasks without one; copy it in one job, "
                 "or leave it out with --drop {}",
                 dataset.name, kWeightField));
    }
    notes_.insert(Format("'{}' has a weight other than 1, which each entry now has in the field '{}'", dataset.name,
                         kWeightField));
  }

  /// Collective. Each input answers with the fields of its parts, in the order of the datasets.
  Survey SurveyFields() {
    std::vector<std::vector<std::pair<const MergedDataset*, const MergedDataset::Part*>>> held(plan_.inputs.size());
    for (const MergedDataset& dataset : plan_.datasets) {
      for (const MergedDataset::Part& part : dataset.parts) held[part.input].emplace_back(&dataset, &part);
    }
    return SurveySound(*team_, *job_, faults_, [&](std::size_t input) {
      std::vector<Bytes> answer;
      for (const auto& [dataset, part] : held[input]) {
        answer.push_back(FieldsOf(plan_.Open(*dataset, *part), job_->options.compression));
      }
      return answer;
    });
  }

  /// Collective. Only this shows that an input is sound to its end.
  void ReadAll() {
    const std::vector<Piece> pieces = ListPieces(plan_, Window::Whole(plan_));
    std::mutex mutex;
    Faults found;
    team_->Run(CountEntries(pieces), [&](Worker& worker) {
      for (const Share& share : ShareOf(pieces, worker.Index(), team_->Workers(), plan_.datasets.size())) {
        const MergedDataset& dataset = plan_.datasets[share.whole.dataset];
        const MergedDataset::Part& part = dataset.parts[share.whole.part];
        if (!worker.Advance(0)) return;
        const auto fault = FaultOf([&] {
          plan_.Open(dataset, part).Read(share.first, share.last, [&](std::uint64_t done) {
            return worker.Advance(done);
          });
        });
        const std::scoped_lock lock(mutex);
        if (fault) found.try_emplace(part.input, *fault);
      }
    });
    Encoder mine;
    for (const auto& [input, reason] : found) mine.U64(input).Blob(reason);
    Bytes all;
    team_->group.Gather(mine.View(), [&](ByteView bytes) { all += bytes; });
    all = team_->group.Broadcast(std::move(all));
    for (Decoder in(all); !in.AtEnd();) faults_.insert({in.U64(), std::string(in.Blob())});
  }

  void ReconcileFields(const Survey& survey) {
    SchemaRule rule = job_->options.schemas == "union" ? SchemaRule::kUnion : SchemaRule::kSame;
    if (job_->keepsCommon) rule = SchemaRule::kCommon;
    std::vector<std::size_t> answered(plan_.inputs.size());
    for (MergedDataset& dataset : plan_.datasets) {
      std::map<std::size_t, std::size_t> indices;
      std::vector<InputFields> distinct;
      std::vector<std::size_t> firstParts;
      for (MergedDataset::Part& part : dataset.parts) {
        MergePlan::Input& input = plan_.inputs[part.input];
        input.entries = std::max(input.entries, part.entries);
        const std::size_t text = survey.answers[part.input].at(answered[part.input]++);
        part.variant = indices.try_emplace(text, indices.size()).first->second;
        if (part.variant < distinct.size()) continue;
        distinct.push_back({survey.texts[text], Redact(input.path)});
        firstParts.push_back(&part - dataset.parts.data());
      }
      if (distinct.size() == 1) continue;
      try {
        Reconciled reconciled = Reconcile(distinct, rule, job_->options.compression);
        dataset.reshaping.fields = std::move(reconciled.fields);
        for (MergedDataset::Part& part : dataset.parts) part.variant = firstParts[reconciled.variants[part.variant]];
        for (std::string& name : reconciled.leftOut) {
          for (std::size_t item = 0; (item = name.find("._0.")) != std::string::npos;) name.erase(item, 3);
          plan_.omissions.leftOut.push_back({dataset.name, name});
        }
      } catch (const Error& error) {
        throw Error(Format("the schemas of '{}' differ: {}", dataset.name, error.what()));
      }
    }
  }

  /// What a task's input lacks, that of another task may have.
  void CheckRules() {
    for (const auto& [message, isChoice] : rules_.value().ListUnused(columns_)) {
      const bool mayBeAbsent = job_->task && (!isChoice || job_->options.schemas == "union");
      if (!mayBeAbsent && !hasBare_) throw Error(message);
      notes_.insert(message);
    }
    if (emptied_) {
      throw Error(Format("no column of '{0}' is left to copy; --drop '{0}:*' leaves out the dataset", *emptied_));
    }
  }

  void WarnOfLeftOut() const {
    std::vector<std::string> names;
    for (const auto& [dataset, name] : plan_.omissions.leftOut) names.push_back(Format("{} of {}", name, dataset));
    if (!names.empty()) Warn(Format("these fields were left out, as not all inputs have them: {}", ListNames(names)));
  }

  const Team* team_;
  const CopyJob* job_;
  ColumnRules given_;
  InputOutlines found_;
  Faults faults_;
  MergePlan plan_;

  // These are made anew whenever an input turns out to be bad.
  std::optional<ColumnRules> rules_;
  std::map<std::string, std::vector<std::string>> columns_;  ///< Of each dataset's first input.
  std::set<std::string> notes_;
  std::optional<std::string> emptied_;  ///< A dataset of which the rules leave no column.
  bool hasBare_ = false;                ///< A dataset has neither entries nor columns.
};

}  // namespace

Source MergePlan::Open(const MergedDataset& dataset, const MergedDataset::Part& part) const {
  const ColumnChoice& choice = dataset.choices[part.choice];
  Source source = opener->Open(inputs[part.input].path, dataset.name, choice.columns);
  Reshaping reshaping = dataset.reshaping;
  reshaping.names = choice.names;
  Reshape(source, std::move(reshaping));
  return source;
}

MergePlan PlanMerge(const Team& team, const CopyJob& job) { return MergePlanner(team, job).Plan(); }

}  // namespace sheaf::workloads
