// Shows Python how a node was made, so that it can be saved and made again.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/python_host.h"
#include "nodes/automaton.h"
#include "nodes/rules.h"
#include "nodes/value_syntax.h"

namespace gramask {
namespace {

using enum NodeKind;

// In the order of NodeKind.
constexpr const char* kNames[] = {"nothing",      "empty",      "literal",   "words",
                                  "chars",        "sequence",   "choice",    "repeat",
                                  "intersection", "complement", "lookahead", "automaton",
                                  "quoted",       "metered",    "marker",    "with_special_tokens",
                                  "tokens",       "members",    "distinct",  "distinct_scope",
                                  "call",         "ref",        "group",     "rule",
                                  "action"};
static_assert(std::size(kNames) == size_t(kAction) + 1);
constexpr const char* kActionNames[] = {"slot", "effect", "open", "close", "save", "restore"};

template <class Make>
nb::list list_of(size_t count, Make make) {
  nb::list items;
  for (size_t i = 0; i < count; ++i) items.append(make(i));
  return items;
}

nb::object upper_count(uint32_t count) {
  return count == kUnbounded ? nb::none() : nb::cast(count);
}

nb::tuple automaton_arguments(const AutomatonView& automaton) {
  nb::list finals;
  const auto edges_of = [&](size_t state) {
    if (automaton.distance(state) == 0) finals.append(state);
    const auto edges = automaton.edges(state);
    return list_of(edges.size() / 3, [&](size_t i) {
      return nb::make_tuple(edges[3 * i], edges[3 * i + 1], edges[3 * i + 2]);
    });
  };
  return nb::make_tuple(list_of(automaton.states(), edges_of), finals);
}

nb::dict quoting_keywords(const Quoting& quoting) {
  const auto text = [](int byte) { return nb::cast(std::string(1, char(byte))); };
  nb::dict keywords, short_escapes;
  std::string forbidden;
  for (int byte = 0; byte < 0x80; ++byte) {
    if (quoting.forbidden[byte]) forbidden += char(byte);
    if (quoting.unescaped[byte] != Quoting::kNone)
      short_escapes[text(byte)] = text(quoting.unescaped[byte]);
  }
  keywords["closer"] = text(quoting.closer);
  keywords["escape"] = text(quoting.escape);
  keywords["forbidden"] = forbidden;
  keywords["short"] = short_escapes;
  keywords["hex_marker"] = quoting.has_hex() ? text(quoting.hex_marker) : nb::str("");
  keywords["minimal"] = bool(quoting.minimal);
  return keywords;
}

nb::dict syntax_keywords(const ValueSyntax& syntax) {
  nb::dict keywords;
  keywords["quoting"] =
      syntax.quoting.is_quoted() ? nb::object(quoting_keywords(syntax.quoting)) : nb::none();
  for (size_t role = 1; role <= std::size(kRoleNames); ++role) {
    std::string chars;
    for (int byte = 0; byte < 0x80; ++byte)
      if (syntax.roles[byte] == role) chars += char(byte);
    keywords[kRoleNames[role - 1]] = chars;
  }
  keywords["numbers"] = kNumberNames[syntax.numbers];
  keywords["starts_quoted"] = bool(syntax.starts_quoted);
  keywords["verbatim"] = bool(syntax.verbatim);
  return keywords;
}

nb::tuple arguments_of(const Node* node) {
  const auto& data = node->data;
  switch (node->kind) {
    case kLiteral:
    case kMarker:
      return nb::make_tuple(node->text);
    case kWords:
      return nb::make_tuple(node->words());
    case kChars:
      return nb::make_tuple(list_of(
          data.size() / 2, [&](size_t i) { return nb::make_tuple(data[2 * i], data[2 * i + 1]); }));
    case kRepeat:
      return nb::make_tuple(node->at_least, upper_count(node->at_most));
    case kAutomaton:
      return automaton_arguments(AutomatonView(node));
    case kQuoted:
      return nb::make_tuple(quoting_keywords(Quoting::of(node)));
    case kTokenLimited:
      return nb::make_tuple(node->at_most);
    case kTokens: {
      const auto spelling = [&](size_t i) { return node->children[i]->text; };
      return nb::make_tuple(data, list_of(node->children.size(), spelling), bool(node->index));
    }
    case kMembers:
      return nb::make_tuple(
          list_of(node->element_count(), [&](size_t i) { return int(node->text[i]); }), node->index,
          node->at_least, upper_count(node->at_most));
    case kDistinct:
      return nb::make_tuple(syntax_keywords(ValueSyntax::of(node)));
    case kScope:
      return nb::make_tuple(node->at_least, node->words());
    case kRef:
    case kRule:
      return nb::make_tuple(node->index);
    case kAction:
      return nb::make_tuple(kActionNames[node->index], object_of(function_of(node)));
    default:
      return nb::tuple();
  }
}

}  // namespace

void bind_describe(nb::module_& module) {
  module.def("body_of", [](const NodeRef& rule) {
    if (rule->kind != kRule) throw GrammarError("only a rule has a body");
    Work work;
    work.begin(UINT64_MAX / 2);
    return body_of(rule, work);
  });
  module.def("describe", [](const NodeRef& node) {
    Nodes parts = node->kind == kTokens ? Nodes() : node->children;
    return nb::make_tuple(kNames[size_t(node->kind)], std::move(parts), arguments_of(node));
  });
}

}  // namespace gramask
