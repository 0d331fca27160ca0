// A parser, the terms and items that it builds, and their memory. Freed as a whole.
#pragma once

#include "parser/parser.h"

namespace gramask {

struct ParserTables {
  // Counts are clamped to `max_token_length`; masks need the vocabulary's own.
  ParserTables(const Vocabulary& tokens, const Options& settings, MaxTokenLength max_token_length,
               SharedTables* shared = nullptr, std::atomic<uint32_t>* serials = nullptr)
      : vocabulary(tokens),
        options(settings),
        arena(shared, serials),
        terms(arena, work, max_token_length, options.uses(Optimisation::kPrune)),
        items(arena, work, terms, options.uses(Optimisation::kKeys)),
        parser(arena, work, terms, items, vocabulary, options) {}

  // The grammar must outlive the tables.
  const State* start(const Node* grammar) { return parser.start(items.at(grammar, items.done())); }

  const Vocabulary& vocabulary;
  const Options options;
  Arena arena;
  Work work{&arena};
  Terms terms;
  Items items;
  Parser parser;
};

}  // namespace gramask
