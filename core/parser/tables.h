// A parser with all that it builds and the memory for it. Freed as a whole.
#pragma once

#include "parser/parser.h"

namespace gramask {

struct Tables {
  // Positions are clamped to `horizon`; masks need the vocabulary's own.
  Tables(const Vocabulary& tokens, const Options& settings, Horizon horizon)
      : vocabulary(tokens),
        options(settings),
        terms(arena, work, horizon),
        positions(arena, work, terms),
        parser(arena, work, terms, positions, vocabulary, options) {}

  // The grammar must outlive the tables.
  const State* start(const Node* grammar) {
    return parser.start(positions.at(grammar, positions.done()));
  }

  const Vocabulary& vocabulary;
  const Options options;
  Arena arena;
  Work work{&arena};
  Terms terms;
  Positions positions;
  Parser parser;
};

}  // namespace gramask
