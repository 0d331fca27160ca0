// Runs the parser and the actions of a scoped grammar together.
//
// To the parser an action is a terminal that no byte spells, so its stacks know no environment. An
// environment flows from left to right and belongs to the top of a stack alone. A configuration is
// a parser state with its environment. Before each byte the configurations are closed: the actions
// that can come next are run, and the configurations that they lead to are added. A grammar without
// actions has one configuration.
#pragma once

#include "scopes/environments.h"
#include "scopes/lookahead.h"

namespace gramask {

// Where each unfinished update's text began, and the environment around each unfinished seed.
// Innermost first.
struct Capture {
  size_t offset;
  const Capture* outer;
  const Environment* saved = nullptr;
};

struct Configuration {
  const State* state;
  const Environment* environment;
  const Capture* captures = nullptr;

  auto operator<=>(const Configuration&) const = default;
};

using Configurations = std::vector<Configuration>;

// Appends a text to the output for as long as it lives.
class Extension {
 public:
  Extension(std::string& output, std::string_view text) : output_(output), before_(output.size()) {
    output += text;
  }
  Extension(const Extension&) = delete;
  ~Extension() { output_.resize(before_); }

  size_t size() const { return output_.size() - before_; }

 private:
  std::string& output_;
  const size_t before_;
};

// An action that can come next, the state after it, and what may follow from the action on.
struct NextAction {
  const Node* action;
  const State *next, *approximated;  // in the second, a slot is replaced by its `like`
  Ahead ahead;
};

// One for each thread. `output` is always all the text up to the configurations.
class Interpreter {
 public:
  Interpreter(ParserTables& tables, Environments& environments);

  List<NextAction> next_actions(const State* state);
  Lookahead& lookahead() { return lookahead_; }

  // Adds the configurations that actions lead to, as far as something in `wanted` may follow.
  void close(Configurations& configs, std::string_view output,
             const Ahead& wanted = Ahead::anything());

  // Moves the configurations over the last `count` bytes of `output`, and leaves those that
  // survive.
  void read(Configurations& configs, std::string_view output, size_t count);

  // The same for the token with which `output` ends.
  void read_token(Configurations& configs, std::string_view output, TokenId token);

  bool is_complete(List<Configuration> configs, std::string_view output);

  // For a search that takes one action or byte at a time. Where a slot's completion has an answer,
  // `completed` enters that in place of the slot's own grammar.
  Configuration completed(const Configuration& config, const NextAction& act,
                          std::string_view output);
  Configuration evaluated(Configuration config);
  void merge(Configurations& configs);

 private:
  Configuration after(const Configuration& config, const NextAction& act, std::string_view output);

  ParserTables& tables_;
  Parser& parser_;
  Environments& environments_;
  Lookahead lookahead_;
  Memo<List<NextAction>> next_actions_;
  Memo<Capture> captures_, saves_;
};

}  // namespace gramask
