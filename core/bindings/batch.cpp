#include <nanobind/stl/vector.h>

#include "batch/mask_slots.h"
#include "batch/pool.h"
#include "bindings/arguments.h"
#include "bindings/mask_view.h"

namespace gramask {
namespace {

// The tuple keeps them alive while the GIL is released. None is null.
std::vector<Matcher*> matchers_of(const nb::tuple& items) {
  std::vector<Matcher*> matchers;
  matchers.reserve(items.size());
  for (nb::handle item : items) {
    if (!item.is_none() && !(nb::isinstance<Matcher>(item) && nb::inst_ready(item)))
      throw UsageError("entry " + std::to_string(matchers.size()) + " of the batch is a " +
                       Py_TYPE(item.ptr())->tp_name + ", not a Matcher or None");
    matchers.push_back(item.is_none() ? nullptr : nb::inst_ptr<Matcher>(item));
    if (matchers.size() == 1 && matchers[0]) rouse_workers(threads_for(*matchers[0], items.size()));
  }
  return matchers;
}

size_t max_words(List<Matcher*> matchers) {
  size_t words = 1;
  for (const Matcher* matcher : matchers)
    if (matcher) words = std::max<size_t>(words, matcher->vocabulary().mask_words());
  return words;
}

void require_count(size_t given, size_t needed, const std::string& what) {
  if (given != needed)
    throw UsageError("expected " + std::to_string(needed) + " " + what + ", not " +
                     std::to_string(given));
}

template <class T>
void require_distinct(std::vector<T*> items, const std::string& what) {
  std::erase(items, nullptr);
  std::ranges::sort(items);
  if (std::ranges::adjacent_find(items) != items.end())
    throw UsageError("a " + what + " stands twice in the batch");
}

std::vector<MaskWord*> rows_from(const MaskView& view, int64_t first, size_t count) {
  std::vector<MaskWord*> rows(count);
  for (size_t i = 0; i < count; ++i) rows[i] = view.row(first + i);
  return rows;
}

nb::dict exceptions_of(const Failures& failures) {
  nb::dict exceptions;
  for (const auto& [index, error] : failures) {
    try {
      nb::cpp_function([thrown = error] { std::rethrow_exception(thrown); })();
    } catch (nb::python_error& raised) {
      if (!raised.matches(PyExc_Exception)) throw;  // such as KeyboardInterrupt
      exceptions[nb::cast(index)] = raised.value();
    }
  }
  return exceptions;
}

nb::dict fill_masks(const nb::tuple& entries, nb::handle mask, nb::handle row_numbers) {
  const std::vector<Matcher*> matchers = matchers_of(entries);
  const MaskView view(mask, max_words(matchers));
  std::vector<MaskWord*> rows = rows_from(view, 0, row_numbers.is_none() ? matchers.size() : 0);
  if (!row_numbers.is_none()) {
    for (nb::handle number : row_numbers) rows.push_back(view.row(integer_of(number, "a row")));
    require_count(rows.size(), matchers.size(), "rows, one for each matcher");
    require_distinct(rows, "row");
  }
  Failures failures;
  {
    PythonCaller caller;
    failures = for_each_matcher(matchers, caller, [&](size_t i, Caller& own) {
      std::fill(rows[i] + matchers[i]->vocabulary().mask_words(), rows[i] + view.words(), 0);
      matchers[i]->fill_mask(rows[i], own);
    });
    for (size_t i = 0; i < matchers.size(); ++i)
      if (!matchers[i]) std::fill_n(rows[i], view.words(), ~MaskWord{0});
    for (const auto& [i, _] : failures)
      matchers[i]->write({.more = {.tokens = matchers[i]->stop_ids()}}, rows[i]);
  }
  return exceptions_of(failures);
}

nb::list accept_batch(const nb::tuple& entries, const nb::tuple& token_ids) {
  const std::vector<Matcher*> matchers = matchers_of(entries);
  require_count(token_ids.size(), matchers.size(), "tokens, one for each matcher");
  require_distinct(matchers, "matcher");
  std::vector<TokenId> tokens(matchers.size());
  for (size_t i = 0; i < matchers.size(); ++i)
    if (matchers[i]) tokens[i] = token_of(token_ids[i], matchers[i]->vocabulary());
  std::vector<uint8_t> accepted(matchers.size());
  Failures failures;
  {
    PythonCaller caller;
    failures = for_each_matcher(matchers, caller, [&](size_t i, Caller& own) {
      accepted[i] = matchers[i]->accept(tokens[i], own);
    });
  }
  exceptions_of(failures);  // passes on an interrupt
  nb::list verdicts;
  for (size_t i = 0; i < matchers.size(); ++i) verdicts.append(accepted[i] || !matchers[i]);
  return verdicts;
}

std::vector<bool> draft_masks(Matcher& matcher, nb::handle mask, nb::handle draft_ids,
                              nb::handle parent_numbers, nb::handle row) {
  const std::vector<TokenId> drafts = tokens_of(draft_ids, matcher.vocabulary());
  std::vector<int64_t> parents;
  for (nb::handle number : parent_numbers) {
    const int64_t parent = integer_of(number, "a parent");
    if (parent < -1 || parent >= int64_t(parents.size()))
      throw UsageError("the parent of draft " + std::to_string(parents.size()) +
                       " must be -1 or an earlier draft, not " + std::to_string(parent));
    parents.push_back(parent);
  }
  require_count(parents.size(), drafts.size(), "parents, one for each draft");
  const size_t words = matcher.vocabulary().mask_words();
  const MaskView view(mask, words);
  const std::vector<MaskWord*> rows = rows_from(view, integer_of(row, "a row"), drafts.size() + 1);
  PythonCaller caller;
  const std::vector<bool> allowed = fill_draft_masks(matcher, drafts, parents, rows, caller);
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool is_filled = i == 0 || allowed[i - 1];
    std::fill(rows[i] + (is_filled ? words : 0), rows[i] + view.words(),
              is_filled ? 0 : ~MaskWord{0});
  }
  return allowed;
}

nb::tuple place_masks(MaskSlots& slots, const nb::tuple& entries, nb::handle staging) {
  const std::vector<Matcher*> matchers = matchers_of(entries);
  const MaskView view(staging, 1);
  for (const Matcher* matcher : matchers)
    if (matcher)
      require_count(matcher->vocabulary().mask_words(), view.words(), "words in a matcher's mask");
  if (matchers.size() > slots.capacity())
    throw UsageError("a batch of " + std::to_string(matchers.size()) +
                     " needs a capacity as large");
  const std::vector<MaskWord*> rows = rows_from(view, 0, matchers.size());
  MaskSlots::Placed placed;
  {
    PythonCaller caller;
    placed = slots.place(matchers, rows, caller);
  }
  return nb::make_tuple(placed.slots, placed.fresh, exceptions_of(placed.failures));
}

}  // namespace

void bind_batch(nb::module_& module) {
  using namespace nb::literals;
  module.def("fill_masks", fill_masks, "matchers"_a, "mask"_a, "rows"_a.none());
  module.def("accept_batch", accept_batch);
  module.def("fill_draft_masks", draft_masks);
  nb::class_<MaskSlots>(module, "MaskSlots").def(nb::init<size_t>()).def("place", place_masks);
}

}  // namespace gramask
