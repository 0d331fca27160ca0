#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "analysis/hot_states.h"
#include "analysis/token_classes.h"
#include "bindings/arguments.h"
#include "bindings/mask_view.h"
#include "bindings/python_host.h"
#include "matcher/matcher.h"

namespace gramask {
namespace {

using namespace nb::literals;

// Python holds these, so that the core's own references never need the GIL to be dropped.
struct VocabularyHandle {
  std::shared_ptr<const Vocabulary> vocabulary;
};

struct EngineHandle {
  std::shared_ptr<Engine> engine;
};

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Binds a method whose last parameter is the caller.
template <auto method, class... Arguments>
auto called(Matcher& matcher, Arguments... arguments) {
  PythonCaller caller;
  return (matcher.*method)(arguments..., caller);
}

void make_vocabulary(VocabularyHandle* self, const nb::tuple& tokens,
                     const std::vector<TokenId>& special_ids, const std::vector<TokenId>& eos_ids) {
  std::vector<std::string_view> spellings;
  for (nb::handle token : tokens) spellings.push_back(view_of(nb::cast<nb::bytes>(token)));
  nb::gil_scoped_release released;
  new (self) VocabularyHandle{std::make_shared<Vocabulary>(spellings, special_ids, eos_ids)};
}

// Classes cross as packed 32-bit numbers: a list of them would hold the GIL for milliseconds.
nb::bytes packed_classes(const VocabularyHandle& self, const NodeRef& grammar) {
  self.vocabulary->check_grammar(grammar);
  std::vector<uint32_t> classes;
  {
    PythonCaller caller;
    caller.will_wait();
    classes = token_classes(grammar, *self.vocabulary, caller);
  }
  return nb::bytes(classes.data(), classes.size() * sizeof(uint32_t));
}

void use_classes(EngineHandle& self, const NodeRef& grammar, const nb::bytes& packed) {
  std::vector<uint32_t> classes(packed.size() / sizeof(uint32_t));
  std::copy_n(packed.c_str(), classes.size() * sizeof(uint32_t),
              reinterpret_cast<char*>(classes.data()));
  PythonCaller caller;
  self.engine->use_classes(grammar, classes, caller);
}

nb::list list_hot_states(const VocabularyHandle& self, const NodeRef& grammar, size_t max) {
  self.vocabulary->check_grammar(grammar);
  std::vector<std::string> found;
  {
    PythonCaller caller;
    caller.will_wait();
    found = hot_state_prefixes(grammar, *self.vocabulary, max, caller);
  }
  nb::list outputs;
  for (const std::string& output : found) outputs.append(nb::bytes(output.data(), output.size()));
  return outputs;
}

void fill_mask(Matcher& matcher, nb::handle mask, nb::handle row) {
  const size_t words = matcher.vocabulary().mask_words();
  const MaskView view(mask, words);
  MaskWord* out = view.row(row.is_valid() ? integer_of(row, "a row") : 0);
  called<&Matcher::fill_mask>(matcher, out);
  std::fill(out + words, out + view.words(), 0);
}

void bind_matcher(nb::module_& module) {
  nb::class_<Matcher>(module, "Matcher")
      .def(
          "__init__",
          [](Matcher* self, const EngineHandle& handle, const NodeRef& grammar, nb::handle stops,
             std::optional<uint32_t> max_tokens) {
            auto stop_ids = tokens_of(stops, handle.engine->vocabulary());
            drop_released_objects();  // the main thread, which would, may be blocked for good
            PythonCaller caller;
            new (self) Matcher(handle.engine, grammar, std::move(stop_ids), max_tokens, caller);
          },
          "engine"_a, "grammar"_a, "stop_ids"_a, "max_tokens"_a.none())
      .def("__init__",
           [](Matcher* self, Matcher& other) { new (self) Matcher(called<&Matcher::fork>(other)); })
      .def("fill_mask", fill_mask, "mask"_a, "row"_a = 0,
           "Writes which tokens may come next into one row of `mask`.")
      .def(
          "accept",
          [](Matcher& self, nb::handle token) {
            return called<&Matcher::accept>(self, token_of(token, self.vocabulary()));
          },
          "token_id"_a, "Takes a token. If it is not allowed, returns False and changes nothing.")
      .def(
          "validate",
          [](Matcher& self, nb::handle tokens) {
            return called<&Matcher::validate>(self, tokens_of(tokens, self.vocabulary()));
          },
          "token_ids"_a, "How many of these tokens could be accepted in turn. Changes nothing.")
      .def(
          "rollback",
          [](Matcher& self, nb::handle count) {
            called<&Matcher::rollback>(self, count_of(count, "a number of tokens"));
          },
          "n"_a = 1, "Undoes the last `n` accepted tokens, stop tokens among them.")
      .def(
          "forced_bytes",
          [](Matcher& self) {
            const std::string forced = called<&Matcher::forced_bytes>(self);
            return nb::bytes(forced.data(), forced.size());
          },
          "The bytes that every continuation begins with.")
      .def_prop_ro("is_complete", called<&Matcher::is_complete>, "Whether the output may end here.")
      .def_prop_ro("is_finished", called<&Matcher::is_finished>, "Whether a stop token was taken.")
      .def_prop_ro("was_cut_short", called<&Matcher::was_cut_short>,
                   "Whether the token budget had narrowed the mask for some token taken.")
      .def("_environments",
           [](Matcher& self) {
             const Matcher::Values values = called<&Matcher::environments>(self);
             nb::list objects;
             for (Foreign object : values.objects) objects.append(object_of(object));
             return objects;
           })
      .def("_last_tokens", called<&Matcher::last_tokens, size_t>)
      .def("_first_open_offset", [](Matcher& self, const nb::bytes& forced) {
        return called<&Matcher::first_open_offset>(self, view_of(forced));
      });
}

}  // namespace

void bind_engine(nb::module_& module) {
  nb::class_<VocabularyHandle>(module, "Vocabulary")
      .def("__init__", make_vocabulary)
      .def("token_classes", packed_classes)
      .def("hot_state_prefixes", list_hot_states);

  // In the order of the Optimisation enum.
  module.attr("OPTIMISATIONS") =
      nb::make_tuple("share", "clamp", "split", "loops", "slices", "diff", "shortcuts", "merge",
                     "absorb", "vector", "ample", "classes", "prune", "bounds", "keys");

  nb::class_<EngineHandle>(module, "Engine")
      .def(
          "__init__",
          [](EngineHandle* self, const VocabularyHandle& handle, size_t cache_bytes,
             uint64_t max_work, uint32_t disabled, uint64_t max_states, uint32_t threads,
             nb::handle runner, bool counts_tokens) {
            const Options options{cache_bytes,
                                  max_work,
                                  disabled,
                                  max_states,
                                  runner.is_none() ? nullptr : runner.ptr(),
                                  threads,
                                  counts_tokens};
            new (self) EngineHandle{std::make_shared<Engine>(handle.vocabulary, options)};
          },
          "vocabulary"_a, "cache_bytes"_a, "max_work"_a, "disabled"_a, "max_states"_a = UINT64_MAX,
          "threads"_a = 1, "runner"_a = nb::none(), "counts_tokens"_a = true)
      .def("clear", [](EngineHandle& self) { self.engine->clear(false); })
      .def("use_classes", use_classes)
      .def("warm",
           [](EngineHandle& self, const NodeRef& grammar, const nb::bytes& output) {
             PythonCaller caller;
             return self.engine->warm(grammar, view_of(output), caller);
           })
      .def("stats", [](EngineHandle& self) {
        PythonCaller caller;
        const Stats stats = self.engine->stats(caller);
        return std::tuple(stats.hits, stats.misses, stats.bytes, stats.evictions);
      });

  bind_matcher(module);
}

}  // namespace gramask
