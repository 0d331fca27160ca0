#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "automata/decide.h"
#include "bindings/compile_budget.h"
#include "bindings/python_host.h"
#include "nodes/automaton.h"
#include "nodes/build.h"
#include "nodes/rules.h"
#include "nodes/special_text.h"

namespace gramask {
namespace {

using namespace nb::literals;
using nb::handle;

constexpr int64_t kLargestCount = INT32_MAX;
constexpr size_t kManyWords = 10'000, kManyBytes = 2048;

std::string_view text_of(handle text) {
  if (!PyUnicode_Check(text.ptr()))
    throw GrammarError(std::string("expected a string, not ") + Py_TYPE(text.ptr())->tp_name);
  Py_ssize_t size;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data) return {data, size_t(size)};
  PyErr_Clear();
  throw GrammarError(std::string("the text ") + nb::repr(text).c_str() +
                     " holds a lone surrogate, which UTF-8 cannot spell");
}

NodeRef node_of(handle part) {
  return PyUnicode_Check(part.ptr()) || !nb::isinstance<NodeRef>(part)
             ? literal(text_of(part))
             : *nb::inst_ptr<NodeRef>(part);
}

// The items of a list or tuple, which the caller's argument keeps alive.
std::span<PyObject*> items_of(handle sequence) {
  PyObject* object = sequence.ptr();
  if (!PyList_Check(object) && !PyTuple_Check(object))
    throw GrammarError(std::string("expected a list or a tuple, not ") + Py_TYPE(object)->tp_name);
  return {PySequence_Fast_ITEMS(object), size_t(PySequence_Fast_GET_SIZE(object))};
}

template <class Convert>
auto convert_each(handle sequence, Convert convert) {
  const auto items = items_of(sequence);
  std::vector<decltype(convert(sequence))> converted;
  converted.reserve(items.size());
  for (PyObject* item : items) converted.push_back(convert(item));
  return converted;
}

Nodes nodes_of(handle parts) { return convert_each(parts, node_of); }
std::vector<std::string_view> texts_of(handle texts) { return convert_each(texts, text_of); }

// Calls a function whose last parameter is the allowance.
template <auto function, class... Arguments>
auto search(Arguments... arguments) {
  return CompileBudget().run(
      [&](Allowance& allowance) { return function(std::move(arguments)..., allowance); });
}

// Sorting many words takes long. The tuple keeps them alive while other threads run.
NodeRef words_of(handle texts) {
  if (items_of(texts).size() < kManyWords) return words(texts_of(texts));
  const nb::tuple kept(texts);
  std::vector<std::string_view> views = texts_of(kept);
  PythonCaller caller;
  caller.will_wait();
  return words(std::move(views));
}

// Adjacent literals are joined, so a short list of parts can ask for much text to be copied.
NodeRef sequence_of(handle parts) {
  Nodes nodes = nodes_of(parts);
  size_t bytes = 0;
  for (const Node* node : nodes)
    if (node->kind == NodeKind::kLiteral) bytes += std::min(node->text.size(), kManyBytes);
  if (bytes >= kManyBytes) CompileBudget().spend(bytes / 8);
  return sequence(std::move(nodes));
}

// None, or more than any output can reach, is no bound.
uint32_t upper_count(handle count) {
  if (count.is_none()) return kUnbounded;
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(count.ptr(), &overflow);
  if (overflow > 0 || value > kLargestCount) return kUnbounded;
  if (value >= 0) return value;
  PyErr_Clear();
  throw GrammarError(std::string("a count must be a whole number from 0 up, not ") +
                     nb::repr(count).c_str());
}

uint32_t lower_count(handle count) {
  const uint32_t value = upper_count(count);
  if (value == kUnbounded)
    throw GrammarError("a minimum count must be at most " + std::to_string(kLargestCount));
  return value;
}

void bind_node_class(nb::module_& module) {
  nb::class_<NodeRef>(module, "Node", nb::is_final())
      .def_prop_ro("is_regular", [](const NodeRef& node) { return node->regular; })
      .def_prop_ro("is_nothing", [](const NodeRef& node) { return node == nothing(); })
      .def_prop_ro("is_nullable", [](const NodeRef& node) { return node->nullable; })
      .def_prop_ro("is_open", [](const NodeRef& node) { return node->open; })
      .def_prop_ro("names_tokens", [](const NodeRef& node) { return node->names_tokens; })
      .def_prop_ro("has_distinct", [](const NodeRef& node) { return node->has_distinct; })
      .def_prop_ro("is_scoped", [](const NodeRef& node) { return node->scoped; })
      .def("matches",
           [](const NodeRef& node, nb::str text) {
             Py_ssize_t size;
             const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
             if (!data) PyErr_Clear();  // no node matches a lone surrogate
             return data && CompileBudget().matches(node, {data, size_t(size)});
           })
      .def(
          "__eq__", [](const NodeRef& a, const NodeRef& b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](const NodeRef& node) { return int64_t(node->hash >> 4); })
      .def("__copy__", [](const NodeRef& node) { return node; })
      .def("__deepcopy__", [](const NodeRef& node, handle) { return node; });

  module.attr("EMPTY") = NodeRef(empty());
  module.attr("NOTHING") = NodeRef(nothing());
  module.attr("ANY_CHAR") = NodeRef(any_char());
  module.attr("ANY_TEXT") = NodeRef(any_text());
  module.def("live_node_count", live_node_count);
}

void bind_regular_constructors(nb::module_& module) {
  module.def("literal", [](handle text) { return literal(text_of(text)); }, "text"_a);
  module.def("words", words_of, "texts"_a);
  module.def("chars", chars, "ranges"_a);
  module.def("sequence", sequence_of);
  module.def("choice", [](handle parts) { return choice(nodes_of(parts)); });
  module.def(
      "repeat",
      [](handle part, handle at_least, handle at_most) {
        return repeat(node_of(part), lower_count(at_least), upper_count(at_most));
      },
      "part"_a, "at_least"_a = 0, "at_most"_a = nb::none());
  module.def("intersection", [](handle parts) {
    return CompileBudget().run([nodes = nodes_of(parts)](Allowance& allowance) mutable {
      return intersection(std::move(nodes), allowance);
    });
  });
  module.def("complement", [](handle part) { return search<complement>(node_of(part)); });
  module.def("lookahead", [](handle part) { return lookahead(node_of(part)); });
  module.def("automaton", automaton, "edges"_a, "finals"_a);
  module.def("count_texts", search<count_texts, NodeRef, uint64_t>);
  module.def("list_texts", search<list_texts, NodeRef>);
}

void bind_other_constructors(nb::module_& module) {
  nb::class_<Quoting>(module, "Quoting", nb::is_final())
      .def(nb::init<std::string_view, std::string_view, std::string_view,
                    const std::map<std::string, std::string>&, std::string_view, bool>(),
           nb::kw_only(), "closer"_a, "escape"_a, "forbidden"_a, "short"_a, "hex_marker"_a,
           "minimal"_a);
  module.def("quoted", [](handle part, const Quoting& q) { return quoted(node_of(part), q); });
  module.def("call", [](handle part) { return call(node_of(part)); });
  module.def("ref", ref, "index"_a);
  module.def("rules", [](handle bodies) { return search<rules>(nodes_of(bodies)); });
  module.def("marker", [](handle text) { return marker(text_of(text)); });
  module.def("with_special_tokens",
             [](handle part) { return search<with_special_tokens>(node_of(part)); });
  module.def(
      "token_limited",
      [](handle part, handle count, handle ending) {
        return token_limited(node_of(part), upper_count(count), node_of(ending));
      },
      "part"_a, "max_tokens"_a, "ending"_a = "");
  module.def(
      "tokens",
      [](handle ids, handle spellings, bool negate) {
        return tokens(convert_each(ids, lower_count), texts_of(spellings), negate);
      },
      "ids"_a, "spellings"_a = nb::tuple(), "negate"_a = false);

  module.attr("OPTIONAL") = int(Mode::kOptional);
  module.attr("REQUIRED") = int(Mode::kRequired);
  module.attr("REPEATED") = int(Mode::kRepeated);
  module.attr("COUNTED") = int(Mode::kCounted);
  module.attr("ANYWHERE") = int(kAnywhere);
  module.attr("EARLY") = int(kEarly);
  module.def(
      "members",
      [](handle items, handle modes, handle separator, uint32_t ordered, handle at_least,
         handle at_most) {
        const auto codes = convert_each(modes, [](handle m) { return char(nb::cast<uint8_t>(m)); });
        return members(nodes_of(items), {codes.data(), codes.size()}, node_of(separator), ordered,
                       lower_count(at_least), upper_count(at_most));
      },
      "elements"_a, "modes"_a, "separator"_a, "ordered"_a, "at_least"_a = 0,
      "at_most"_a = nb::none());
}

void make_syntax(ValueSyntax* self, const Quoting* quoting, std::string_view blanks,
                 std::string_view skipped, std::string_view separators,
                 std::string_view list_openers, std::string_view map_openers,
                 std::string_view closers, std::string_view numbers, bool starts_quoted,
                 bool verbatim) {
  const size_t kind = std::ranges::find(kNumberNames, numbers) - kNumberNames;
  if (kind == std::size(kNumberNames) || (starts_quoted && !quoting))
    throw GrammarError("a value syntax names no kind of numbers, or starts in no quoting");
  ValueSyntax syntax{
      quoting ? *quoting : Quoting(), {}, ValueSyntax::Numbers(kind), starts_quoted, verbatim};
  uint8_t role = ValueSyntax::kBlank;
  for (std::string_view chars : {blanks, skipped, separators, list_openers, map_openers, closers})
    syntax.assign(chars, ValueSyntax::Role(role++));
  new (self) ValueSyntax(syntax);
}

void bind_distinct(nb::module_& module) {
  nb::class_<ValueSyntax>(module, "ValueSyntax", nb::is_final())
      .def("__init__", make_syntax, nb::kw_only(), "quoting"_a.none() = nb::none(), "blanks"_a = "",
           "skipped"_a = "", "separators"_a = "", "list_openers"_a = "", "map_openers"_a = "",
           "closers"_a = "", "numbers"_a = "text", "starts_quoted"_a = false, "verbatim"_a = false);
  module.def("distinct", [](handle part, const ValueSyntax& syntax) {
    return distinct(node_of(part), syntax);
  });
  module.def(
      "distinct_scope",
      [](handle body, handle at_least, handle scarce) {
        return distinct_scope(node_of(body), lower_count(at_least), texts_of(scarce));
      },
      "body"_a, "at_least"_a = 0, "scarce"_a = nb::tuple());
}

void bind_actions(nb::module_& module) {
  module.def("slot", [](const nb::callable& policy, const NodeRef& like) {
    return slot(policy.ptr(), like);
  });
  module.def("slot",
             [](const nb::callable& policy, const NodeRef& like, const NodeRef& completion) {
               return slot(policy.ptr(), like, completion);
             });
  module.def("seed", [](const nb::callable& action, const NodeRef& part) {
    return seed(action.ptr(), part);
  });
  module.def("seed", [](const nb::callable& action, const NodeRef& part, const NodeRef& reserve) {
    return seed(action.ptr(), part, reserve);
  });
  module.def("update", [](const nb::callable& action, handle part) {
    return update(action.ptr(), node_of(part));
  });
}

}  // namespace

void bind_nodes(nb::module_& module) {
  bind_node_class(module);
  bind_regular_constructors(module);
  bind_other_constructors(module);
  bind_distinct(module);
  bind_actions(module);
}

}  // namespace gramask
